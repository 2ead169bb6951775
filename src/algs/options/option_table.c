#include "algs/options/options.h"

#include "kernel/crew.h"

#define TEXT(shape) .kind = GE_KIND_TEXT, .form = (shape)
#define PATH .kind = GE_KIND_PATH, .form = "FILE"
#define NAMES .kind = GE_KIND_NAMES, .form = "NAME,..."
#define FLAG .kind = GE_KIND_FLAG, .form = "yes|no", .fallback = "no"
#define CHOICE(words) .kind = GE_KIND_CHOICE, .form = (words)
#define NUMBERS(shape, from, to, least, greatest)                                                  \
    .kind = GE_KIND_NUMBERS, .form = (shape), .fewest = (from), .most = (to), .low = (least),      \
    .high = (greatest)
#define LENGTHS(shape, to) NUMBERS(shape, 1, to, 1 / GE_MAX_COORDINATE, GE_MAX_COORDINATE)
#define INTEGERS(shape, count, least, greatest)                                                    \
    .kind = GE_KIND_INTEGERS, .form = (shape), .fewest = (count), .most = (count), .low = (least), \
    .high = (greatest)
#define DECODING .view = GE_VIEW_VECTOR, .local = true, .decoding = true

const ge_option ge_option_table[GE_OPTION_COUNT] = {
    [GE_OPT_LAYER] = {"layer", "Source layers", "all that have geometry", NAMES, .local = true},
    [GE_OPT_WHERE] = {"where", "Attribute filter on the source", TEXT("SQL"), .local = true},
    [GE_OPT_SOURCE_CRS] = {"source_crs", "CRS of a source that has none or a wrong one",
                           TEXT("CRS"), .local = true},
    [GE_OPT_SOURCE_OPTION] = {"source_option", "Open option for the source; repeatable",
                              .kind = GE_KIND_PAIRS, .form = "KEY=VALUE", .local = true},
    [GE_OPT_ENCODING] = {"encoding", "What each value is", "mpp",
                         CHOICE("mpp|div|distance|signed_distance")},
    [GE_OPT_SCALE] = {"scale", "MPP length scale, in grid units (in cells on a fitted grid)",
                      "the x resolution", LENGTHS("LENGTH", 1)},
    [GE_OPT_FLOOR] = {"floor", "MPP values not above this become 0", "0",
                      NUMBERS("VALUE", 1, 1, 0, 1)},
    [GE_OPT_OUTLINE] = {"outline", "Treat polygons as their rings only", FLAG},
    [GE_OPT_TYPE] = {"type", "Value type; MPP as uint8 is round(255 * value)",
                     "uint8 for DIV, else float32", CHOICE("float32|float64|uint8")},
    [GE_OPT_CRS] = {"crs", "The grid's CRS, or 'source' to take coordinates as they are",
                    "the source's if projected, else its UTM zone", TEXT("CRS")},
    [GE_OPT_EXTENT] = {"extent", "The grid's bounds, in its CRS", "the bounds of the shapes",
                       NUMBERS("XMIN,YMIN,XMAX,YMAX", 4, 4, -GE_MAX_COORDINATE, GE_MAX_COORDINATE)},
    [GE_OPT_RESOLUTION] = {"resolution", "Cell size", "16 square cells along the longer side",
                           LENGTHS("R or RX,RY", 2)},
    [GE_OPT_SIZE] = {"size", "Cells across and up; in a fixed frame, instead of resolution",
                     "16,16 for frame=feature", INTEGERS("NX,NY", 2, 1, INT32_MAX)},
    [GE_OPT_LIKE] = {"like", "A raster whose CRS and pixels become the grid", PATH, .local = true},
    [GE_OPT_ANCHOR] = {"anchor", "Whether reference points are cell centres or cell corners",
                       "center", CHOICE("center|corner")},
    [GE_OPT_POINTS] = {"points", "A vector file whose points are the reference points; needs scale",
                       PATH},
    [GE_OPT_BY] = {"by", "A field, or fid: each sample is the union of one class", TEXT("FIELD")},
    [GE_OPT_CLASSES] = {"classes", "The classes to keep, in order", "all, sorted", NAMES},
    [GE_OPT_FRAME] = {"frame", "One grid for all, one around each feature, or one for each tile",
                      "fixed", CHOICE("fixed|feature|tile")},
    [GE_OPT_TILE_SIZE] = {"tile_size", "Side of a tile, in grid units", LENGTHS("LENGTH", 1)},
    [GE_OPT_TILE_STRIDE] = {"tile_stride", "Step between tiles, in grid units", "tile_size",
                            LENGTHS("LENGTH", 1)},
    [GE_OPT_CLIP] = {"clip", "Encode only the part of a shape inside the tile", FLAG},
    [GE_OPT_MIN_FEATURES] = {"min_features", "Leave out tiles with fewer features",
                             "1, or 0 with by", INTEGERS("COUNT", 1, 0, INT32_MAX)},
    [GE_OPT_LAYOUT] = {"layout", "What the raster's bands and pixels are",
                       "map for MPP; grid for other encodings and with like or by",
                       CHOICE("map|rows|grid"), .view = GE_VIEW_RASTER},
    [GE_OPT_PIXEL_SIZE] = {"pixel_size", "Pixel size of the map layout", "resolution",
                           LENGTHS("P or PX,PY", 2), .view = GE_VIEW_RASTER},
    [GE_OPT_COLUMNS] = {"columns", "One scalar field for each reference point, not an array", FLAG,
                        .view = GE_VIEW_VECTOR},
    [GE_OPT_SPARSE] = {"sparse", "Only the non-zero values, as index and value arrays", FLAG,
                       .view = GE_VIEW_VECTOR},
    [GE_OPT_RECIPE] = {"recipe", "An earlier output or a descriptor whose options are reused", PATH,
                       .local = true},
    [GE_OPT_DECODE] = {"decode", "The source holds encodings; give their shapes", FLAG, DECODING},
    [GE_OPT_GEOMETRY_TYPE] = {"geometry_type",
                              "What to decode to; zone is the region minus the discs",
                              "auto, the simplest that fits",
                              CHOICE("auto|point|line|polygon|zone"), DECODING},
    [GE_OPT_TOLERANCE] = {"tolerance", "Standard deviation of the noise in the values to decode",
                          "the type's rounding", NUMBERS("DEVIATION", 1, 1, 0, GE_MAX_COORDINATE),
                          DECODING},
    [GE_OPT_THREADS] = {"threads", "Worker count", "GDAL_NUM_THREADS, else the usable CPUs",
                        INTEGERS("COUNT", 1, 1, GE_MAX_THREADS), .local = true},
};
