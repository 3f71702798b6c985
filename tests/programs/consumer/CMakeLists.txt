cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(Kymo 0.1 REQUIRED)
add_executable(shared app.c)
target_link_libraries(shared Kymo::kymo)
add_executable(static app.c)
target_link_libraries(static Kymo::static)
