/* In a periodic box, a group walks the tree once for each image of the box that it reaches. The
 * cutoff is 1, and at most the box's side. */
#pragma once

#include "gravity/cell.h"

enum { IMAGES = 27 };

typedef struct Image {
    double shift[3];
} Image;

FORMULA Image image_numbered(const GravityLaw *law, int number) {
    const int sides[3] = {number % 3 - 1, number / 3 % 3 - 1, number / 9 - 1};
    const Image image = {{sides[0] * law->side, sides[1] * law->side, sides[2] * law->side}};
    return image;
}

FORMULA bool image_is_reached(const Image *image, const GravityLaw *law, const Bounds *bounds) {
    bool reached = true;
    for (int k = 0; k < 3; k++)
        reached &= bounds->high[k] + 1 > image->shift[k] &&
                   bounds->low[k] - 1 < image->shift[k] + law->side;
    return reached;
}

FORMULA Cell cell_in_image(const Cell *cell, const Image *image) {
    Cell moved = *cell;
    for (int k = 0; k < 3; k++)
        moved.centre[k] += image->shift[k];
    return moved;
}

/* No other image has a smaller gap to the box, however that is rounded. */
FORMULA Cell cell_nearest_to(const Bounds *bounds, const GravityLaw *law, const Cell *cell) {
    Image image = {{0, 0, 0}};
    for (int k = 0; k < 3; k++) {
        const double at = cell->centre[k];
        if (at + law->side - bounds->high[k] < bounds->low[k] - at)
            image.shift[k] = law->side;
        else if (bounds->low[k] - (at - law->side) < at - bounds->high[k])
            image.shift[k] = -law->side;
    }
    return cell_in_image(cell, &image);
}

/* Whether all its bodies are past the cutoff. Its error tells its radius; see cell_complete(). */
FORMULA bool cell_is_beyond(const Cell *cell, double gap2) {
    const double margin = 4 * cell_trace(cell) * (sqrt(gap2) - 1);
    return (gap2 > 1) & (margin * margin >= cell->error2);
}
