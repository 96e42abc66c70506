// Runs class constructors and module initializers, as ECMA-335 II.10.5.3.3 lays down.
//
// A thread that needs a class which another thread is initializing waits for it, unless that would close a cycle of
// waiting threads: then it goes on and sees the class half initialized, as a class constructor's own callees do.
#include "base/lock.h"
#include "base/region.h"
#include "code/module_initializer.h"
#include "engine/engine.h"
#include "engine/raise.h"
#include "heap/collectible.h"
#include "threads/thread.h"

enum { MODULE_TYPE_TOKEN = 0x02000001 };

typedef struct Initialization Initialization;

typedef struct {
    const Initialization *awaited;
} Initializer;

struct Initialization {
    const Initializer *runner; // NULL unless the constructor is running.
    Object **failure;          // The TypeInitializationException that every later use rethrows.
};

typedef enum { TURN_RUN, TURN_GO_ON, TURN_FAIL } Turn;

static Lock initialization_lock;
static pthread_cond_t some_class_finished = PTHREAD_COND_INITIALIZER;
static __thread Initializer this_thread;

static bool waiting_would_deadlock(const Initialization *initialization) {
    while (initialization != NULL && initialization->runner != NULL) {
        if (initialization->runner == &this_thread)
            return true;
        initialization = initialization->runner->awaited;
    }
    return false;
}

static Turn take_turn(TypeState *state) {
    lock_acquire(&initialization_lock);
    if (state->initialization == NULL)
        state->initialization = NEW_BESIDE(joint_owner(state, TRANSIENT_OWNER), Initialization);
    Initialization *initialization = state->initialization;
    while (initialization->runner != NULL && !waiting_would_deadlock(initialization)) {
        this_thread.awaited = initialization;
        lock_wait(&initialization_lock, &some_class_finished);
        this_thread.awaited = NULL;
    }
    Turn turn = TURN_RUN;
    if (initialization->failure != NULL)
        turn = TURN_FAIL;
    else if (state->is_initialized || initialization->runner != NULL)
        turn = TURN_GO_ON;
    else
        initialization->runner = &this_thread;
    lock_release(&initialization_lock);
    return turn;
}

static void finish_turn(TypeState *state, Object **failure) {
    Initialization *initialization = state->initialization;
    lock_acquire(&initialization_lock);
    initialization->failure = failure;
    initialization->runner = NULL;
    STORE_RELEASE(state->is_initialized, failure == NULL);
    pthread_cond_broadcast(&some_class_finished);
    lock_release(&initialization_lock);
}

static bool run_constructor(Type *type, Method *constructor, Error *error) {
    if (engine_call(constructor, NULL, 0, NULL, error)) {
        finish_turn(type->state, NULL);
        return true;
    }
    raise_type_initialization(type, current_thread->pending_exception);
    finish_turn(type->state, heap_new_root(zone_of(type), current_thread->pending_exception));
    return false;
}

bool engine_initialize_class(Type *type, Error *error) {
    TypeState *state = type->state;
    if (LOAD_ACQUIRE(state->is_initialized))
        return true;
    const Initialization *begun = LOAD_ACQUIRE(state->initialization);
    if (begun != NULL && LOAD_ACQUIRE(begun->runner) == &this_thread)
        return true;
    TRY(type_load(type, error));
    Method *constructor = type_has(type, TRAIT_HAS_CLASS_CONSTRUCTOR) ? type_class_constructor(type) : NULL;
    if (constructor == NULL || type_has(type, TRAIT_OPEN)) {
        STORE_RELEASE(state->is_initialized, true);
        return true;
    }
    // The module's initializer may use this class, and must then find its constructor not yet begun.
    if (type->token != MODULE_TYPE_TOKEN)
        TRY(engine_initialize_module(type->assembly, error));

    Turn turn = take_turn(state);
    if (turn == TURN_RUN)
        return run_constructor(type, constructor, error);
    if (turn == TURN_GO_ON)
        return true;
    raise_again(*((Initialization *)state->initialization)->failure);
    return error_set_kind(error, ERROR_PENDING);
}

bool engine_initialize_module(Assembly *assembly, Error *error) {
    Type *type;
    TRY(module_find_initialized_type(assembly, &type, error));
    return type == NULL || engine_initialize_class(type, error);
}
