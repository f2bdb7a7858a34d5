/* starling-mpi: the same program, with MPI to carry a cluster's exchanges. */
#include "cli/command.h"
#include "cli/signals.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* `context` has room for an offset for each rank. */
static int gather(void *all, const int *sizes, void *context)
{
    int *offsets = context, ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int rank = 1; rank < ranks; rank++)
        offsets[rank] = offsets[rank - 1] + sizes[rank - 1];
    return MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, sizes, offsets, MPI_BYTE, MPI_COMM_WORLD);
}

/* Another MPI's launcher starts many copies, each of which takes itself for the only rank. */
static const char *foreign_launcher(void)
{
    static const char *const COUNTS[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE",
                                         "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; !getenv("OMPI_COMM_WORLD_RANK") && i < sizeof COUNTS / sizeof *COUNTS; i++) {
        const char *value = getenv(COUNTS[i]);
        if (value && strtol(value, NULL, 10) > 1)
            return COUNTS[i];
    }
    return NULL;
}

int main(int count, char **words)
{
    const char *launcher = foreign_launcher();
    int threading = 0;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &threading);
    starling_cluster cluster = {.gather = gather};
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &cluster.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &cluster.size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, cluster.rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &cluster.local_rank);
    MPI_Comm_size(node, &cluster.local_size);
    MPI_Comm_free(&node);
    cluster.context = calloc((size_t)cluster.size, sizeof(int));
    if (!cluster.context)
        MPI_Abort(MPI_COMM_WORLD, STARLING_NO_RESOURCE);

    int status = STARLING_BAD_INPUT;
    if (cluster.size == 1 && launcher)
        fprintf(stderr,
                "starling: %s asks for several ranks, but MPI sees one. Start starling-mpi with "
                "the mpirun of the MPI that it was built with\n",
                launcher);
    else
        status = command_perform(count, words, &cluster);
    /* The launcher ends all ranks when one exits with an error, so rank 0 must have printed. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    free(cluster.context);
    return signals_bound_exit(status);
}
