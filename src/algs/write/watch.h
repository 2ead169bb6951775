/* Several of GDAL's writers ignore a failed write, above all the last one, so a full disk would
 * leave a short file and no error. Under a watched path every such failure is a GDAL error. */
#ifndef GE_WATCH_H
#define GE_WATCH_H

/* Another name for the same file or folder; free it with CPLFree. */
char *ge_watched_path(const char *path);

#endif
