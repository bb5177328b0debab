/* Preloaded, it makes each two ranks seem a node of their own. */
#include <mpi.h>

int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm) {
    (void)split_type;
    (void)info;
    return MPI_Comm_split(comm, key / 2, key, newcomm);
}
