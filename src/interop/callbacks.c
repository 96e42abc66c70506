#include "interop/callbacks.h"

#include "arch/x64/callback_thunk.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/region.h"
#include "code/method_code.h"
#include "heap/handle.h"
#include "heap/monitor.h"
#include "interop/delegate_stubs.h"

enum { FIRST_BUCKET_COUNT = 64 };

typedef struct Callback {
    CodeAddress stub; // First, since the thunk names the record by this cell.
    CodeAddress thunk;
    Handle *delegate; // Weak.
    uint32_t hash;    // The delegate's identity hash.
    struct Callback *next;
} Callback;

// Callbacks in use, by hash. Those whose delegates have died are found whenever the table is full.
static struct {
    Lock lock;
    Callback **buckets, *unused;
    uint32_t bucket_count, count;
} table;

static __thread void *entered_callback;

static void link_callback(Callback **list, Callback *callback) {
    callback->next = *list;
    *list = callback;
}

static void rebuild_table(void) {
    Callback *live = NULL;
    table.count = 0;
    for (uint32_t index = 0; index < table.bucket_count; index++) {
        for (Callback *callback = table.buckets[index], *next; callback != NULL; callback = next) {
            next = callback->next;
            bool is_live = callback->delegate->target != NULL;
            link_callback(is_live ? &live : &table.unused, callback);
            table.count += is_live;
        }
    }
    memory_free(table.buckets);
    table.bucket_count = MAXIMUM(FIRST_BUCKET_COUNT, 2 * table.count);
    table.buckets = memory_allocate(table.bucket_count * sizeof(Callback *));
    for (Callback *next; live != NULL; live = next) {
        next = live->next;
        link_callback(&table.buckets[live->hash % table.bucket_count], live);
    }
}

static Callback *take_unused_callback(void) {
    Callback *callback = table.unused;
    if (callback != NULL) {
        table.unused = callback->next;
        return callback;
    }
    callback = region_allocate(REGION_TRANSIENT_DATA, sizeof(Callback), _Alignof(Callback));
    callback->delegate = handle_new(HANDLE_WEAK_THROUGH_RESURRECTION, NULL);
    callback->thunk = (CodeAddress)region_allocate(REGION_TRANSIENT_CODE, CALLBACK_THUNK_SIZE, CALLBACK_THUNK_SIZE);
    callback_thunk_write(region_writable(callback->thunk), &callback->stub, &entered_callback);
    return callback;
}

bool callback_for_delegate(Object *delegate, CodeAddress *result, Error *error) {
    Method *stub;
    TRY(delegate_callback_stub(object_type(delegate), &stub, error));
    CodeAddress entry_point = method_entry_point(stub);
    uint32_t hash = (uint32_t)object_hash(delegate);

    lock_acquire(&table.lock);
    if (table.count == table.bucket_count)
        rebuild_table();
    Callback **bucket = &table.buckets[hash % table.bucket_count], *callback = *bucket;
    while (callback != NULL && callback->delegate->target != delegate)
        callback = callback->next;
    if (callback == NULL) {
        callback = take_unused_callback();
        callback->stub = entry_point;
        callback->hash = hash;
        handle_set(callback->delegate, delegate);
        link_callback(bucket, callback);
        table.count++;
    }
    *result = callback->thunk;
    lock_release(&table.lock);
    return true;
}

Object *callback_delegate(CodeAddress address) {
    if (address % CALLBACK_THUNK_SIZE != 0 || !region_contains(REGION_TRANSIENT_CODE, address))
        return NULL;
    const Callback *callback = (const Callback *)callback_thunk_cell((const uint8_t *)address, &entered_callback);
    return callback == NULL ? NULL : callback->delegate->target;
}

Object *callback_entered_delegate(void) {
    const Callback *callback = entered_callback;
    Object *delegate = callback->delegate->target;
    if (delegate == NULL)
        fatal("native code called a delegate that has been garbage collected; keep it alive for as long as it may be "
              "called");
    return delegate;
}
