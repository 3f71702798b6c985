<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.kymo.Viewer</id>
  <name>Kymo</name>
  <summary>Explore traces and compare benchmark runs</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT</project_license>
  <developer_name>The Kymo authors</developer_name>
  <description>
    <p>
      Kymo shows where a C or C++ program spends its time: a timeline for each thread, flame graphs,
      frame times and counters. It opens traces of any length, follows a running program, and
      compares two benchmark runs beside the environments they ran in.
    </p>
  </description>
  <launchable type="desktop-id">org.kymo.Viewer.desktop</launchable>
  <provides>
    <binary>kymo-viewer</binary>
    <mediatype>application/x-kymo-trace</mediatype>
  </provides>
  <requires>
    <display_length compare="ge">600</display_length>
  </requires>
  <content_rating type="oars-1.1"/>
</component>
