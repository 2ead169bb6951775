#include "shapes.h"

/* Between such steps the GIL is taken, and signals are handled. */
enum { STEP = 1 << 16, AHEAD = 6 };

static void *zeros(size_t count, size_t size)
{
    void *memory = PyMem_Calloc(count + 1, size);
    return memory ? memory : PyErr_NoMemory();
}

const char **texts_of(PyObject *list)
{
    const char **texts = (const char **)zeros((size_t)PyList_GET_SIZE(list), sizeof *texts);
    for (Py_ssize_t i = 0; texts && i < PyList_GET_SIZE(list); i++) {
        if (!PyArg_Parse(PyList_GET_ITEM(list, i), "z", &texts[i])) {
            PyMem_Free((void *)texts);
            return NULL;
        }
    }
    return texts;
}

static PyObject *wkb_of(PyObject *item, size_t i)
{
    if (PyBytes_Check(item) || PyByteArray_Check(item) || PyMemoryView_Check(item))
        return PyBytes_FromObject(item);
    PyObject *wkb = PyObject_GetAttrString(item, "wkb");
    if (wkb ? PyBytes_Check(wkb) : !PyErr_ExceptionMatches(PyExc_AttributeError))
        return wkb;
    Py_XDECREF(wkb);
    return PyErr_Format(PyExc_TypeError, "geometry %zu is of type %s, not shapely, WKB or None", i,
                        Py_TYPE(item)->tp_name);
}

static bool hold_wkb(held_shapes *held, size_t i)
{
    PyObject *item = PyList_GET_ITEM(held->items, (Py_ssize_t)i);
    if (item == Py_None)
        return true;
    if (!held->wkb &&
        !((held->wkb = (const uint8_t **)zeros(held->view.count, sizeof *held->wkb)) &&
          (held->wkb_size = zeros(held->view.count, sizeof *held->wkb_size))))
        return false;
    PyObject *wkb = wkb_of(item, i);
    if (!wkb)
        return false;
    held->wkb[i] = (const uint8_t *)PyBytes_AS_STRING(wkb);
    held->wkb_size[i] = (size_t)PyBytes_GET_SIZE(wkb);
    return PyList_SetItem(held->items, (Py_ssize_t)i, wkb) == 0;
}

static bool hold_step(held_shapes *held, size_t first, size_t count, const void **geometries)
{
    for (size_t i = 0; i < count; i++)
        geometries[i] = geos_of(PyList_GET_ITEM(held->items, (Py_ssize_t)(first + i)));
    PyThreadState *thread = PyEval_SaveThread();
    for (size_t i = 0; i < count; i++) {
        /* GEOS makes a geometry's parts just before it, so they mostly lie there. */
        for (int line = -5; line <= 1 && i + AHEAD < count && geometries[i + AHEAD]; line++)
            __builtin_prefetch((const char *)geometries[i + AHEAD] + (ptrdiff_t)64 * line);
        if (geometries[i] && !geos_trace(geometries[i], &held->paths))
            geometries[i] = NULL;
        held->first_path[first + i + 1] = (int64_t)held->paths.count;
    }
    PyEval_RestoreThread(thread);
    for (size_t i = 0; i < count; i++)
        if (!geometries[i] && !hold_wkb(held, first + i))
            return false;
    return PyErr_CheckSignals() == 0;
}

static bool hold_labels(held_shapes *held, PyObject *labels)
{
    if (!(held->labels = PySequence_List(labels)))
        return false;
    if ((size_t)PyList_GET_SIZE(held->labels) != held->view.count) {
        PyErr_Format(PyExc_ValueError, "by has %zd labels for %zu geometries",
                     PyList_GET_SIZE(held->labels), held->view.count);
        return false;
    }
    held->view.labels = held->label_texts = texts_of(held->labels);
    return held->label_texts != NULL;
}

bool shapes_hold(held_shapes *held, PyObject *items, PyObject *labels)
{
    if (!(held->items = PySequence_List(items)))
        return false;
    const size_t count = held->view.count = (size_t)PyList_GET_SIZE(held->items);
    const void **geometries = (const void **)zeros(Py_MIN(count, STEP), sizeof *geometries);
    bool ok = geometries && (held->first_path = zeros(count, sizeof *held->first_path));
    for (size_t first = 0; ok && first < count; first += STEP)
        ok = hold_step(held, first, Py_MIN(count - first, STEP), geometries);
    PyMem_Free((void *)geometries);
    shapes_view_paths(&held->view, held->first_path, &held->paths);
    held->view.wkb = held->wkb;
    held->view.wkb_size = held->wkb_size;
    return ok && (labels == Py_None || hold_labels(held, labels));
}

void shapes_release(held_shapes *held)
{
    Py_XDECREF(held->items);
    Py_XDECREF(held->labels);
    paths_free(&held->paths);
    PyMem_Free(held->first_path);
    PyMem_Free((void *)held->wkb);
    PyMem_Free(held->wkb_size);
    PyMem_Free((void *)held->label_texts);
    *held = (held_shapes){0};
}
