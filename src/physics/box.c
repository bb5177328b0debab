#include "physics/box.h"

bool box_complete(Box *box) {
    double normals[3][3];
    for (int face = 0; face < 3; face++)
        cross_product(box->edges[(face + 1) % 3], box->edges[(face + 2) % 3], normals[face]);
    double determinant = 0;
    for (int k = 0; k < 3; k++)
        determinant += box->edges[0][k] * normals[0][k];
    box->volume = fabs(determinant);
    if (!isnormal(box->volume))
        return false;
    for (int face = 0; face < 3; face++) {
        box->heights[face] = box->volume / sqrt(length_squared(normals[face]));
        if (!isnormal(box->heights[face]))
            return false;
        for (int k = 0; k < 3; k++)
            box->inverse[k][face] = normals[face][k] / determinant;
    }
    return true;
}

double box_distance(const Box *box, const double a[3], const double b[3]) {
    double apart[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
    double images[3];
    double offset[3];
    box_fractions(box, apart, images);
    for (int k = 0; k < 3; k++)
        images[k] = rint(images[k]);
    vector_times_matrix(images, box->edges, offset);
    for (int k = 0; k < 3; k++)
        apart[k] -= offset[k];
    return sqrt(length_squared(apart));
}
