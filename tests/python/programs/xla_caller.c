/* Calls a handler as XLA's GPU back end does, with the structs of XLA's own header. */
#include <stdio.h>
#include <string.h>

#include "xla/ffi/api/c_api.h"

static char message[1000];

static XLA_FFI_Error *create_error(XLA_FFI_Error_Create_Args *args) {
    snprintf(message, sizeof message, "%d %s", args->errc, args->message);
    return (XLA_FFI_Error *)message;
}

/* The context is the stream. */
static XLA_FFI_Error *get_stream(XLA_FFI_Stream_Get_Args *args) {
    args->stream = args->ctx;
    return NULL;
}

/* Returns an error's code and text, or null. */
const char *call(XLA_FFI_Handler *handler, void *stream, const char *key, void *offsets, int64_t draws,
                 void *out, int64_t values_each) {
    XLA_FFI_Api api = {.XLA_FFI_Error_Create = create_error, .XLA_FFI_Stream_Get = get_stream};
    int64_t offsets_shape[] = {draws, 2}, out_shape[] = {draws, values_each};
    XLA_FFI_Buffer argument = {.dtype = XLA_FFI_DataType_U32, .data = offsets, .rank = 2, .dims = offsets_shape};
    XLA_FFI_Buffer result = {.dtype = XLA_FFI_DataType_F32, .data = out, .rank = 2, .dims = out_shape};
    XLA_FFI_ByteSpan text = {key, strlen(key)};
    XLA_FFI_AttrType type = XLA_FFI_AttrType_STRING;
    void *arguments[] = {&argument}, *results[] = {&result}, *attributes[] = {&text};
    XLA_FFI_CallFrame frame = {
        .api = &api,
        .ctx = stream,
        .stage = XLA_FFI_ExecutionStage_EXECUTE,
        .args = {.size = 1, .args = arguments},
        .rets = {.size = 1, .rets = results},
        .attrs = {.size = 1, .types = &type, .attrs = attributes},
    };
    return (const char *)handler(&frame);
}
