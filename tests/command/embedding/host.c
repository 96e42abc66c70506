// Usage: host SCENARIO Subject.dll. A scenario prints nothing and exits with 0 unless an expectation fails.
#include <brisk.h>

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

typedef struct {
    int32_t x, y;
} Point;

static __thread BriskError *error;
static const char *subject_path;
static BriskAssembly *subject;

static void expect(bool holds, int line, const char *text) {
    if (holds && error == NULL)
        return;
    fprintf(stderr, "line %d: %s: %s\n", line, text, error != NULL ? error->message : "does not hold");
    exit(1);
}

static void expect_error(int line, const char *phrase) {
    BriskError *found = error;
    error = NULL;
    expect(found != NULL && strstr(found->message, phrase) != NULL, line, found != NULL ? found->message : "no error");
    brisk_error_clear(&found);
}

#define EXPECT(condition) expect(condition, __LINE__, #condition)
#define REFUSED(call, phrase) ((void)(call), expect_error(__LINE__, phrase))
#define VALUES(...) (BriskValue[]){__VA_ARGS__}, sizeof((BriskValue[]){__VA_ARGS__}) / sizeof(BriskValue)

static BriskType *type(const char *name) {
    return brisk_find_type(subject, name, &error);
}

static BriskMethod *method(const char *owner, const char *name) {
    return brisk_find_method(type(owner), name, &error);
}

static BriskField *field(const char *name) {
    return brisk_find_field(type("Item"), name, &error);
}

static BriskValue call(const char *name, const BriskValue *arguments, size_t count) {
    return brisk_invoke(method("Shop.Calls", name), NULL, arguments, count, &error);
}

static BriskFunction pointer_to(const char *owner, const char *name) {
    BriskFunction function = brisk_function_pointer(method(owner, name), &error);
    EXPECT(function != NULL);
    return function;
}

// Releases the object.
static bool reads(BriskObject *object, const char *expected) {
    char *text = brisk_to_text(object, &error);
    bool is_equal = text != NULL && strcmp(text, expected) == 0;
    if (text != NULL && !is_equal)
        fprintf(stderr, "got: %s\n", text);
    free(text);
    brisk_release(object);
    return is_equal;
}

static void start(void) {
    brisk_start(&(BriskSettings){.properties = (const char *[]){"Host.Name", "tester", NULL}}, &error);
    subject = brisk_load_file(NULL, subject_path, &error);
    EXPECT(subject != NULL);
}

static void names(void) {
    REFUSED(type("int"), "call brisk_start first");
    start();
    REFUSED(brisk_start(NULL, &error), "called before");
    EXPECT(type("Item") == type("Shop.Item") && type("Book.Page") == type("Shop.Book+Page"));
    EXPECT(reads(brisk_type_object(type("Dictionary<string, Point?[][,]>"), &error),
                 "System.Collections.Generic.Dictionary`2[System.String,System.Nullable`1[Shop.Point][,][]]"));
    EXPECT(brisk_find_type(brisk_load_name(NULL, "System.Text.Json", &error), "JsonDocument", &error) != NULL);
    REFUSED(type("Itme"), "did you mean Shop.Item");
    REFUSED(type("List"), "List<T>");
    REFUSED(type("List<int"), "`>` should follow");
    REFUSED(type("Nullable<string>"), "constraint");
    REFUSED(method("Calls", "Add"), "Add(int, int) or Add(double, float)");
    REFUSED(method("Calls", "Ecko"), "Echo<T>(T)");
    REFUSED(field("Rating"), "get_Rating");
    REFUSED(brisk_find_method(NULL, "Add", &error), "no type");
    REFUSED(brisk_load_file(NULL, "absent.dll", &error), "absent.dll");
    REFUSED(brisk_load_bytes(NULL, "MZ", 2, &error), "Bad IL");
    EXPECT(reads(call("Property", VALUES(brisk_text("Host.Name"))).object, "tester"));
    EXPECT(call("FromDependency", NULL, 0).integer == 42);
}

static void fields(BriskObject *item) {
    EXPECT(brisk_get_field(field("Created"), NULL, &error).integer == 102);
    EXPECT(reads(brisk_get_field(field("Unit"), NULL, &error).object, "kg"));
    EXPECT(brisk_get_field(brisk_find_field(type("Size"), "Large", &error), NULL, &error).integer == 200);
    REFUSED(brisk_set_field(field("Unit"), NULL, brisk_none(), &error), "constant");
    EXPECT(brisk_get_field(field("Price"), item, &error).real == 3);
    EXPECT(brisk_set_field(field("Size"), item, brisk_integer(200), &error));
    EXPECT(brisk_get_field(field("Size"), item, &error).integer == 200);
    REFUSED(brisk_set_field(field("Size"), item, brisk_integer(256), &error), "Size cannot hold the integer 256");
    REFUSED(brisk_set_field(field("Name"), item, brisk_object(item), &error), "an object of type Item");
    REFUSED(brisk_set_field(field("Limit"), NULL, brisk_integer(1), &error), "readonly");
    REFUSED(brisk_get_field(field("Name"), NULL, &error), "given null");
    EXPECT(brisk_get_field(field("Stock"), item, &error).kind == BRISK_NONE);
    EXPECT(brisk_set_field(field("Stock"), item, brisk_integer(-4), &error));
    EXPECT(brisk_get_field(field("Stock"), item, &error).integer == -4);
    Point point = {1, 2};
    EXPECT(brisk_set_field(field("Place"), item, brisk_bytes(&point, sizeof point), &error));
    BriskObject *place = brisk_get_field(field("Place"), item, &error).object;
    EXPECT(brisk_invoke(method("Point", "Sum"), place, NULL, 0, &error).integer == 3);
    EXPECT(brisk_get_field(brisk_find_field(type("Point"), "Y", &error), place, &error).integer == 2);
    BriskObject *origin = brisk_get_field(field("Origin"), NULL, &error).object;
    EXPECT(brisk_read_bytes(origin, 0, &point, sizeof point, &error) && point.x == 7 && point.y == 8);
}

static void objects(void) {
    start();
    BriskObject *item = brisk_new(type("Item"), VALUES(brisk_text("tea ☕"), brisk_integer(3)), &error);
    BriskObject *book = brisk_new(type("Book"), NULL, 0, &error);
    REFUSED(brisk_new(type("Item"), VALUES(brisk_integer(1)), &error), "it has () (string, double)");
    REFUSED(brisk_new(type("IDisposable"), NULL, 0, &error), "cannot be created");
    fields(item);
    EXPECT(brisk_is_instance(book, type("Item")) && brisk_type_of(book) == type("Book") && !brisk_same(book, item));
    brisk_collect();
    EXPECT(brisk_set_field(field("Name"), book, brisk_text("Emma"), &error));

    BriskObject *items = brisk_new_array(type("Item"), 2, &error), *numbers = brisk_new_array(type("short"), 3, &error);
    EXPECT(brisk_set_element(items, 1, brisk_object(item), &error) && brisk_array_length(items, &error) == 2);
    brisk_release(item);
    EXPECT(call("Churn", VALUES(brisk_integer(100000))).integer == 100000);
    EXPECT(reads(brisk_get_element(items, 1, &error).object, "item tea ☕"));
    EXPECT(reads(brisk_invoke(method("Item", "Describe"), book, NULL, 0, &error).object, "book Emma"));
    REFUSED(brisk_set_element(items, 0, brisk_text("x"), &error), "Item cannot hold text");
    REFUSED(brisk_get_element(items, 2, &error), "no element 2");
    EXPECT(brisk_write_bytes(numbers, 2, (int16_t[]){-5, 6}, 4, &error));
    EXPECT(brisk_get_element(numbers, 1, &error).integer == -5);
    REFUSED(brisk_write_bytes(numbers, 4, "abcd", 4, &error), "do not fit");
    REFUSED(brisk_write_bytes(items, 0, "abcd", 4, &error), "without references");
    BriskObject *boxed = brisk_box(type("Size"), brisk_integer(200), &error);
    EXPECT(brisk_unbox(boxed, &error).integer == 200 && reads(boxed, "Large"));
    BriskObject *list = brisk_new(type("List<Item>"), NULL, 0, &error);
    brisk_invoke(method("List<Item>", "Add(Item)"), list, VALUES(brisk_object(book)), &error);
    EXPECT(brisk_invoke(method("List<Item>", "get_Count"), list, NULL, 0, &error).integer == 1);
}

static void calls(void) {
    start();
    EXPECT(call("Add(int, int)", VALUES(brisk_integer(2), brisk_integer(-5))).integer == -3);
    EXPECT(call("Add(double,float)", VALUES(brisk_real(0.25), brisk_real(0.5))).real == 0.75);
    EXPECT(call("Echo<ulong>", VALUES(brisk_integer(-1))).integer == -1);
    EXPECT(call("Echo<bool?>", VALUES(brisk_boolean(true))).boolean);
    BriskValue head = brisk_none(), count = brisk_integer(10);
    EXPECT(call("Split", VALUES(brisk_text("abc"), brisk_reference(&head), brisk_reference(&count))).boolean);
    EXPECT(reads(head.object, "a") && count.integer == 13);
    Point point = {3, 4};
    BriskValue bytes = brisk_bytes(&point, sizeof point);
    call("Grow(ref Point)", VALUES(brisk_reference(&bytes)));
    EXPECT(point.x == 6 && call("Total", &bytes, 1).integer == 10);
    EXPECT(call("Step", VALUES(brisk_pointer(&point.x))).pointer == &point.y);
    REFUSED(call("Add(int, int)", VALUES(brisk_integer(1))), "takes 2 arguments");
    REFUSED(call("Add(int, int)", VALUES(brisk_integer(1), brisk_real(1))), "argument 2 of Calls.Add(int, int)");

    call("Fail", VALUES(brisk_text("broken")));
    BriskError *thrown = error;
    bool is_sticky = call("Next", NULL, 0).kind == BRISK_NONE && error == thrown;
    error = NULL;
    EXPECT(is_sticky && thrown != NULL && strcmp(thrown->message, "broken") == 0);
    EXPECT(strcmp(thrown->type_name, "System.InvalidOperationException") == 0);
    char *trace = brisk_to_text(thrown->exception, &error);
    EXPECT(strstr(trace, "at Shop.Calls.Fail") != NULL);
    free(trace);
    brisk_error_clear(&thrown);
    REFUSED(call("Length", VALUES(brisk_none())), "Object reference");
    EXPECT(call("Next", NULL, 0).integer == 1);
}

static void function_pointers(void) {
    start();
    int32_t (*add)(int32_t, int32_t) = (int32_t(*)(int32_t, int32_t))pointer_to("Calls", "Add(int, int)");
    int32_t (*length)(BriskObject *) = (int32_t(*)(BriskObject *))pointer_to("Calls", "Length");
    int32_t sum = 0;
    for (int index = 0; index < 100000; index++)
        sum = add(sum, 2);
    EXPECT(sum == 200000 && ((int64_t(*)(int64_t))pointer_to("Calls", "Twice"))(21) == 42);
    Point point = ((Point(*)(Point))pointer_to("Calls", "Flip"))((Point){1, 2});
    ((void (*)(Point *))pointer_to("Calls", "Grow"))(&point);
    EXPECT(point.x == 4 && point.y == 1);
    BriskObject *book = brisk_new(type("Book"), NULL, 0, &error);
    EXPECT(reads(((BriskObject * (*)(BriskObject *)) pointer_to("Item", "Describe"))(book), "book "));
    BriskObject *boxed = brisk_box(type("Point"), brisk_bytes(&point, sizeof point), &error);
    EXPECT(((int32_t(*)(BriskObject *))pointer_to("Point", "Sum"))(boxed) == 5);
    EXPECT(length(brisk_new_string("four", &error)) == 4 && brisk_take_error() == NULL);
    EXPECT(length(NULL) == 0);
    REFUSED(error = brisk_take_error(), "Object reference");
    EXPECT(length(book) == 0);
    REFUSED(error = brisk_take_error(), "Unable to cast");
    REFUSED(brisk_function_pointer(method("Calls", "Split"), &error), "ref string");
}

static int32_t scale_integer(int32_t value) {
    return 3 * value;
}

static double scale_real(double value, Point by, int32_t *calls_made) {
    brisk_collect();
    ++*calls_made;
    return value * by.x * by.y;
}

static BriskObject *shout(BriskObject *text) {
    BriskObject *mark = brisk_new_string("!", &error);
    brisk_collect();
    return call("Join", VALUES(brisk_object(text), brisk_object(mark))).object;
}

static BriskObject *same(BriskObject *value) {
    return value;
}

static int32_t name_length(BriskObject *item) {
    return (int32_t)call("Length", VALUES(brisk_get_field(field("Name"), item, &error))).integer;
}

static void refuse(void) {
    EXPECT(brisk_throw(brisk_new(type("FormatException"), VALUES(brisk_text("refused")), &error), &error));
    EXPECT(call("Next", NULL, 0).integer == 1);
}

static BriskObject *reenter(void) {
    REFUSED(call("Fail", VALUES(brisk_text("inner"))), "inner");
    return call("Trace", NULL, 0).object;
}

static void internal_calls(void) {
    brisk_register_function("Shop.Calls.Scale", (BriskFunction)scale_integer, &error);
    start();
    brisk_register_function("Shop.Calls.Scale(double, Point, ref int)", (BriskFunction)scale_real, &error);
    brisk_register_function("Shop.Calls::Shout", (BriskFunction)shout, &error);
    brisk_register_function("Shop.Calls.Same", (BriskFunction)same, &error);
    brisk_register_function("Shop.Calls.Refuse", refuse, &error);
    brisk_register_function("Shop.Calls.Reenter", (BriskFunction)reenter, &error);
    brisk_register_function("Shop.Item.NameLength", (BriskFunction)name_length, &error);
    EXPECT(
        reads(call("UseHost", NULL, 0).object,
              "270000 9 5 hé! True 4 True refused The host has registered no C function for Shop.Calls.Missing(int)."));
    REFUSED(brisk_register_function("Shop.Calls.Same", refuse, &error), "another function");
    REFUSED(brisk_throw(brisk_new(type("Exception"), NULL, 0, &error), &error), "only a registered function");
}

// Returns a WeakReference to the context.
static BriskObject *use_and_unload(BriskType *shared) {
    BriskContext *context = brisk_context_new("round", &error);
    subject = brisk_load_file(context, subject_path, &error);
    EXPECT(type("Item") != shared && ((int32_t(*)(void))pointer_to("Calls", "Next"))() == 1);
    EXPECT(call("FromDependency", NULL, 0).integer == 42);
    EXPECT(reads(call("Same", VALUES(brisk_text("same"))).object, "same"));
    BriskObject *watcher = call("WatchContext", NULL, 0).object;
    EXPECT(brisk_context_unload(context, &error));
    subject = NULL;
    return watcher;
}

static void contexts(void) {
    start();
    brisk_register_function("Shop.Calls.Same", (BriskFunction)same, &error);
    BriskType *shared = type("Item");
    BriskMethod *is_alive = method("WeakReference", "get_IsAlive");
    EXPECT(call("Next", NULL, 0).integer == 1);
    for (int round = 0; round < 20; round++) {
        BriskObject *watcher = use_and_unload(shared);
        for (int attempt = 0; brisk_invoke(is_alive, watcher, NULL, 0, &error).boolean; attempt++) {
            EXPECT(attempt < 10);
            brisk_collect();
        }
    }
    static char bytes[1 << 16];
    FILE *file = fopen(subject_path, "r");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    subject = brisk_load_bytes(brisk_context_new(NULL, &error), bytes, size, &error);
    memset(bytes, 0, sizeof bytes);
    EXPECT(call("Next", NULL, 0).integer == 1);
}

static void *work(void *add) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    EXPECT(((int32_t(*)(int32_t, int32_t))add)(1, 2) == 3);
    REFUSED(call("Length", VALUES(brisk_none())), "Object reference");
    for (int round = 0; round < 20; round++) {
        EXPECT(brisk_get_field(field("PerThread"), NULL, &error).integer == round);
        brisk_set_field(field("PerThread"), NULL, brisk_integer(round + 1), &error);
        BriskObject *kept = brisk_new_string("kept", &error);
        EXPECT(call("Churn", VALUES(brisk_integer(500))).integer == 500 && reads(kept, "kept"));
    }
    return NULL;
}

static void *start_and_end(void *unused) {
    start();
    return unused;
}

static void run_workers(void) {
    pthread_t workers[4];
    for (size_t index = 0; index < 4; index++)
        pthread_create(&workers[index], NULL, work, pointer_to("Calls", "Add(int, int)"));
    for (size_t index = 0; index < 4; index++)
        pthread_join(workers[index], NULL);
}

static void threads(void) {
    pthread_t starter;
    pthread_create(&starter, NULL, start_and_end, NULL);
    pthread_join(starter, NULL);
    run_workers();
}

static sigjmp_buf recovery;
static volatile sig_atomic_t real_time_signals;

static void on_signal(int number) {
    if (number == SIGSEGV)
        siglongjmp(recovery, 1);
    real_time_signals++;
}

static void signals(void) {
    signal(SIGSEGV, on_signal);
    signal(SIGRTMIN, on_signal);
    start();
    volatile char *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sigsetjmp(recovery, 1) == 0) {
        *forbidden = 1;
        EXPECT(false);
    }
    REFUSED(call("Length", VALUES(brisk_none())), "Object reference");
    run_workers();
    raise(SIGRTMIN);
    EXPECT(real_time_signals == 1);
}

// As where a program that is not position-independent has its heap.
static void crowded(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    EXPECT(mmap((void *)((size_t)1 << 30), 4096, PROT_NONE, flags, -1, 0) != MAP_FAILED);
    calls();
}

static void call_on_fiber(void) {
    REFUSED(type("Item"), "fiber");
}

static void oddities(void) {
    start();
    static char stack[1 << 16];
    ucontext_t thread, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &thread;
    makecontext(&fiber, call_on_fiber, 0);
    swapcontext(&thread, &fiber);

    BriskObject *grid = brisk_new(type("int[,]"), VALUES(brisk_integer(2), brisk_integer(3)), &error);
    brisk_invoke(method("int[,]", "Set"), grid, VALUES(brisk_integer(1), brisk_integer(2), brisk_integer(9)), &error);
    EXPECT(brisk_get_element(grid, 5, &error).integer == 9);
    EXPECT(reads(brisk_new(type("string"), VALUES(brisk_integer('x'), brisk_integer(3)), &error), "xxx"));
    EXPECT(brisk_invoke(method("IComparable", "CompareTo"), brisk_box(type("int"), brisk_integer(1), &error),
                        VALUES(brisk_none()), &error)
               .integer == 1);
    REFUSED(method("int*", "Add"), "no method");
    REFUSED(brisk_find_field(type("int[]"), "Length", &error), "no field");
    REFUSED(brisk_new_array(type("Span<int>"), 1, &error), "heap");
    REFUSED(brisk_new_array(type("int"), SIZE_MAX, &error), "exceeded");
    REFUSED(brisk_box(type("void"), brisk_integer(1), &error), "heap");
    REFUSED(call("Twice", VALUES(brisk_integer(1))), "brisk_function_pointer");
    REFUSED(brisk_run_main(0, NULL, &error), "no Main");
}

static void application(void) {
    brisk_start(&(BriskSettings){.application = subject_path, .options = "--cache='host cache' --stats"}, &error);
    EXPECT(brisk_run_main(2, (char *[]){"a", "b"}, &error));
    EXPECT(brisk_shutdown() == 7 && brisk_shutdown() == 7);
}

int main(int count, char **words) {
#define SCENARIO(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(names),          SCENARIO(objects),  SCENARIO(calls),      SCENARIO(function_pointers),
                     SCENARIO(internal_calls), SCENARIO(contexts), SCENARIO(threads),    SCENARIO(signals),
                     SCENARIO(crowded),        SCENARIO(oddities), SCENARIO(application)};
    for (size_t index = 0; count == 3 && index < sizeof scenarios / sizeof *scenarios; index++) {
        if (strcmp(words[1], scenarios[index].name) == 0) {
            subject_path = words[2];
            scenarios[index].run();
            return 0;
        }
    }
    return 2;
}
