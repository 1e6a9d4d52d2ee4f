/* allreduce SIZE [abort]: fails unless the world has SIZE ranks that can add their numbers up.
 * Rank 0 prints the sum, and the number of groups of ranks that share memory. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ABORT_STATUS = 7
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc < 2 || size != strtol(argv[1], NULL, 10)) {
        fprintf(stderr, "rank %d of %d\n", rank, size);
        return EXIT_FAILURE;
    }
    if (argc > 2 && rank == size - 1)
        MPI_Abort(MPI_COMM_WORLD, ABORT_STATUS);

    MPI_Comm node = MPI_COMM_NULL;
    int local_rank = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    int own[] = {rank + 1, local_rank == 0};
    int sums[] = {0, 0};
    MPI_Allreduce(own, sums, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("size=%d sum=%d nodes=%d\n", size, sums[0], sums[1]);
    MPI_Finalize();
    return sums[0] == size * (size + 1) / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
