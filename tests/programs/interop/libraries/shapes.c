// The C side of the marshalling tests.
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int flag;
    float weight;
    double size;
} Small;
typedef struct {
    float values[3];
    char letter;
} Floats;
typedef struct {
    char *name;
    Small inner;
    char code[4];
    short numbers[2];
    int (*visit)(int);
} Large;
typedef struct {
    char tag;
    int value;
} __attribute__((packed)) Unaligned;
typedef struct {
    long first, second, third;
} Triple;
typedef struct {
    double real;
    int whole;
} Split;

Small flip_small(Small value) {
    return (Small){!value.flag, -value.weight, -value.size};
}
Floats rotate_floats(Floats value) {
    return (Floats){{value.values[1], value.values[2], value.values[0]}, (char)(value.letter + 1)};
}
Unaligned bump_unaligned(Unaligned value) {
    return (Unaligned){(char)(value.tag + 1), value.value + 1};
}

Large renew_large(Large value) {
    value.numbers[0] = (short)value.visit((int)strlen(value.name));
    value.name = strdup(value.code);
    value.inner = flip_small(value.inner);
    return value;
}

void update_large(Large *value) {
    char *old = value->name;
    *value = renew_large(*value);
    free(old);
}

// The registers run out in the middle of the structs.
Triple spill(int a, int b, int c, int d, Split first, Split second, Triple third, double last) {
    return (Triple){a + b + c + d + first.whole * 100 + second.whole * 1000, (long)(first.real + second.real * last),
                    third.third};
}

int wide_upper(uint16_t *text) {
    int length = 0;
    for (; text[length] != 0; length++)
        text[length] &= (uint16_t)~0x20;
    return length;
}

void double_text(char **text) {
    size_t length = strlen(*text);
    char *doubled = calloc(2 * length + 1, 1);
    for (size_t index = 0; doubled != NULL && index < 2 * length; index++)
        doubled[index] = (*text)[index % length];
    free(*text);
    *text = doubled;
}

void make_words(char ***words, int *count) {
    *count = 2;
    *words = calloc(2, sizeof(char *));
    if (*words != NULL) {
        (*words)[0] = strdup("left");
        (*words)[1] = strdup("right");
    }
}

void flip_all(Small *values, int count) {
    for (int index = 0; index < count; index++)
        values[index] = flip_small(values[index]);
}

int status_of(int status, long *result) {
    *result = 77;
    return status;
}

long identity(long value) {
    return value;
}
double same_real(double value) {
    return value;
}
int first_int(const int *value) {
    return *value;
}
int fail_with(int code) {
    errno = code;
    return -1;
}

typedef struct {
    void (*work)(int *, int, char **);
    int numbers[3];
    char *text;
} Job;

static void *run_job(void *argument) {
    Job *job = argument;
    job->work(job->numbers, 3, &job->text);
    return NULL;
}

// Calls back on a thread that the runtime has never seen.
char *call_on_new_thread(void (*work)(int *, int, char **), int *total) {
    Job job = {work, {1, 2, 3}, NULL};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_job, &job) == 0)
        pthread_join(thread, NULL);
    *total = job.numbers[0] + job.numbers[1] + job.numbers[2];
    return job.text;
}

Small call_with_small(Small (*work)(Small)) {
    return work((Small){5, 1.5F, 2.5});
}
