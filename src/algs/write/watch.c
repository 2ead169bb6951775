#include "algs/write/watch.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <errno.h>
#include <pthread.h>

#define PREFIX "/vsigeoenc/"

static int checked(int status)
{
    if (status != 0)
        CPLError(CE_Failure, CPLE_FileIO, "a write failed: %s", VSIStrerror(errno));
    return status;
}

static size_t write_file(void *file, const void *data, size_t size, size_t count)
{
    const size_t written = VSIFWriteL(data, size, count, file);
    checked(size > 0 && written < count);
    return written;
}

/* These too write out what is buffered. */
static int seek_file(void *file, vsi_l_offset offset, int whence)
{
    return checked(VSIFSeekL(file, offset, whence));
}

static int flush_file(void *file)
{
    return checked(VSIFFlushL(file));
}

static int truncate_file(void *file, vsi_l_offset size)
{
    return checked(VSIFTruncateL(file, size));
}

/* GDAL may close a file a second time, and then passes NULL. */
static int close_file(void *file)
{
    return file ? checked(VSIFCloseL(file)) : 0;
}

static void *open_file(void *unused, const char *path, const char *access)
{
    (void)unused;
    VSILFILE *file = VSIFOpenL(path, access);
    checked(!file && access[0] == 'w');
    return file;
}

static size_t read_file(void *file, void *data, size_t size, size_t count)
{
    return VSIFReadL(data, size, count, file);
}

static vsi_l_offset tell_file(void *file)
{
    return VSIFTellL(file);
}

static int at_end(void *file)
{
    return VSIFEofL(file);
}

static int stat_path(void *unused, const char *path, VSIStatBufL *status, int flags)
{
    (void)unused;
    return VSIStatExL(path, status, flags);
}

static int unlink_path(void *unused, const char *path)
{
    (void)unused;
    return VSIUnlink(path);
}

static int rename_path(void *unused, const char *from, const char *to)
{
    (void)unused;
    return VSIRename(from, to);
}

static int make_folder(void *unused, const char *path, long mode)
{
    (void)unused;
    return VSIMkdir(path, mode);
}

static char **list_folder(void *unused, const char *path, int most)
{
    (void)unused;
    return VSIReadDirEx(path, most);
}

static void install(void)
{
    VSIFilesystemPluginCallbacksStruct *calls = VSIAllocFilesystemPluginCallbacksStruct();
    calls->write = write_file;
    calls->seek = seek_file;
    calls->flush = flush_file;
    calls->truncate = truncate_file;
    calls->close = close_file;
    calls->open = open_file;
    calls->read = read_file;
    calls->tell = tell_file;
    calls->eof = at_end;
    calls->stat = stat_path;
    calls->unlink = unlink_path;
    calls->rename = rename_path;
    calls->mkdir = make_folder;
    calls->read_dir = list_folder;
    VSIInstallPluginHandler(PREFIX, calls);
    VSIFreeFilesystemPluginCallbacksStruct(calls);
}

char *ge_watched_path(const char *path)
{
    static pthread_once_t installed = PTHREAD_ONCE_INIT;
    pthread_once(&installed, install);
    return CPLStrdup(CPLSPrintf(PREFIX "%s", path));
}
