#include "io/hdf5/columns.h"

#include "io/hdf5/guard.h"

bool frame_has_field(const Frame *frame, const Field *field) {
    return (frame->checksummed || !(field->flags & NEEDS_CHECKSUM)) &&
           (frame->periodic || !(field->flags & NEEDS_BOX)) &&
           (frame->optional_fields >> (field - FIELDS) & 1 || !(field->flags & OPTIONAL));
}

hid_t field_type(const Field *field) {
    if (field->scalar == SCALAR_double)
        return H5T_NATIVE_DOUBLE;
    return field->scalar == SCALAR_int64_t ? H5T_NATIVE_INT64 : H5T_NATIVE_INT32;
}

Slab slab_of(H5File *file, hid_t dataset, bool framed) {
    Slab slab = {.dataset = dataset, .framed = framed};
    hid_t space = H5_KEEP(file, H5Dget_space(dataset));
    slab.rank = (int)H5_CALL(file, H5Sget_simple_extent_dims(space, slab.shape, NULL));
    slab.frame = framed ? slab.shape[0] - 1 : 0;
    return slab;
}

/* The dataspaces of rows [first, first + count) of the frame, in the file and in memory. */
typedef struct Selection {
    hid_t in_file, in_memory;
} Selection;

static Selection slab_select(H5File *file, const Slab *slab, int64_t first, int64_t count) {
    hsize_t start[H5S_MAX_RANK] = {0};
    hsize_t extent[H5S_MAX_RANK];
    for (int axis = 0; axis < H5S_MAX_RANK; axis++)
        extent[axis] = slab->shape[axis];
    if (slab->framed) {
        start[0] = slab->frame;
        extent[0] = 1;
    }
    start[slab->framed] = (hsize_t)first;
    extent[slab->framed] = (hsize_t)count;
    Selection selection = {H5_KEEP(file, H5Dget_space(slab->dataset)),
                           H5_KEEP(file, H5Screate_simple(slab->rank, extent, NULL))};
    H5_CALL(file,
            H5Sselect_hyperslab(selection.in_file, H5S_SELECT_SET, start, NULL, extent, NULL));
    return selection;
}

bool slab_has_shape(const Slab *slab, int64_t rows, int width) {
    const hsize_t *shape = slab->shape + slab->framed;
    int rank = slab->rank - slab->framed;
    return (rank == 2 ? shape[1] == (hsize_t)width : rank == 1 && width == 1) &&
           shape[0] == (hsize_t)rows;
}

void slab_refuse_shape(H5File *file, const Slab *slab, const char *wanted) {
    char shape[MESSAGE_SIZE] = "";
    for (int axis = 0; axis < slab->rank; axis++)
        message_append(shape, "%s%llu", axis ? "," : "", (unsigned long long)slab->shape[axis]);
    problem_set(file->problem, "%s has shape [%s], but must be [%s%s]", file->subject, shape,
                slab->framed ? "frames," : "", wanted);
}

/* HDF5 would clip or truncate an id or a species that does not fit. */
static H5T_conv_ret_t refuse_lossy(H5T_conv_except_t exception, hid_t from, hid_t to, void *source,
                                   void *target, void *context) {
    (void)from, (void)source, (void)target;
    H5File *file = context;
    if (exception == H5T_CONV_EXCEPT_PRECISION)
        return H5T_CONV_UNHANDLED;
    problem_set(file->problem, "%s must hold whole numbers of at most %zu bits", file->subject,
                8 * H5Tget_size(to));
    return H5T_CONV_ABORT;
}

bool slab_chunk_shape(H5File *file, const Slab *slab, hsize_t chunk[H5S_MAX_RANK]) {
    hid_t creation = H5_KEEP(file, H5Dget_create_plist(slab->dataset));
    return H5_CALL(file, H5Pget_layout(creation)) == H5D_CHUNKED &&
           H5_CALL(file, H5Pget_chunk(creation, H5S_MAX_RANK, chunk)) >= 0;
}

/* HDF5 needs kilobytes of memory for each chunk that one call touches. */
enum { CHUNKS_AT_ONCE = 512 };

void slab_read(H5File *file, const Slab *slab, hid_t type, int64_t first, int64_t count,
               void *values) {
    hid_t transfer = H5_KEEP(file, H5Pcreate(H5P_DATASET_XFER));
    if (type != H5T_NATIVE_DOUBLE)
        H5_CALL(file, H5Pset_type_conv_cb(transfer, refuse_lossy, file));
    hsize_t chunk[H5S_MAX_RANK] = {0};
    slab_chunk_shape(file, slab, chunk);
    int64_t end = first + count;
    int64_t stride = chunk[slab->framed] ? CHUNKS_AT_ONCE * (int64_t)chunk[slab->framed] : end;
    size_t row_bytes = H5Tget_size(type);
    for (int axis = slab->framed + 1; axis < slab->rank; axis++)
        row_bytes *= slab->shape[axis];
    for (int64_t row = first; row < end && h5_ok(file);) {
        int64_t rows = stride - row % stride < end - row ? stride - row % stride : end - row;
        Selection selection = slab_select(file, slab, row, rows);
        guard_renew();
        H5_CALL(file, H5Dread(slab->dataset, type, selection.in_memory, selection.in_file, transfer,
                              (char *)values + (size_t)(row - first) * row_bytes));
        row += rows;
    }
}
