#include "io/hdf5/lustre.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define LAYOUT_ATTRIBUTE "lustre.lov"

/* lov_user_md_v1 of lustre_user.h, which few machines have. */
typedef struct Striping {
    uint32_t magic, pattern;
    uint64_t object[2];
    uint32_t size;
    uint16_t count, first_disk;
} Striping;

enum { PLAIN_LAYOUT = 0x0bd10bd0, ROUND_ROBIN = 1, ANY_DISK = 0xffff, MOST_STRIPES = 64 };
static const double BYTES_PER_STRIPE = 0x1p30;

void lustre_stripe_new_file(const Directory *directory, const char *name, double bytes) {
    uint16_t count = (uint16_t)fmin(ceil(bytes / BYTES_PER_STRIPE), MOST_STRIPES);
    Striping usual = {0};
    /* A directory with several stripes, a pool or a progressive layout was set up on purpose. */
    if (count < 2 || fgetxattr(directory->descriptor, LAYOUT_ATTRIBUTE, &usual, sizeof usual) < 0 ||
        usual.magic != PLAIN_LAYOUT || usual.count > 1)
        return;
    const Striping wide = {PLAIN_LAYOUT, ROUND_ROBIN, {0}, usual.size, count, ANY_DISK};
    char path[PATH_MAX];
    file_path_by_descriptor(directory, name, path);
    /* The first open() fixes a file's layout, and mknod() is none. */
    if (mknod(path, S_IFREG | 0666, 0) == 0)
        setxattr(path, LAYOUT_ATTRIBUTE, &wide, sizeof wide, XATTR_CREATE);
}
