/* An MPI job whose ranks take turns, so that their order in a merged trace is known. */
#include <kymo/kymo.h>

#include <mpi.h>
#include <unistd.h>

enum { ROUNDS = 3, TURN_US = 2000 };

int main(int argc, char **argv)
{
    int rank, n_ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    for (int round = 0; round < ROUNDS; round++) {
        KYMO_BLOCK("round");
        for (int turn = 0; turn < n_ranks; turn++) {
            if (turn == rank) {
                KYMO_BLOCK("turn");
                usleep(TURN_US);
            }
            KYMO_BLOCK("barrier");
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }
    return MPI_Finalize();
}
