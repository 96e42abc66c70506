#include "cli/seal.h"
#include "base/error.h"
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static const char seal_name[] = ".seal";

static uint64_t fingerprint_file(int folder, const char *name, bool reads_content) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(status.st_mode))
        return 0;
    const int64_t facts[] = {status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    uint64_t hash = XXH3_64bits_withSeed(facts, sizeof facts, XXH3_64bits(name, strlen(name)));
    int file = reads_content ? openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return hash;
    void *content = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (content != MAP_FAILED) {
        hash = XXH3_64bits_withSeed(content, (size_t)status.st_size, hash);
        munmap(content, (size_t)status.st_size);
    }
    close(file);
    return hash;
}

// Writes the seal, or compares it.
static bool use_seal(const char *path, const char *stem, bool writes) {
    DIR *folder = opendir(path);
    TRY(folder != NULL);
    uint64_t sum = 0, recorded;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (!text_equals(entry->d_name, seal_name))
            sum += fingerprint_file(dirfd(folder), entry->d_name, strncmp(entry->d_name, stem, strlen(stem)) == 0);
    int seal = openat(dirfd(folder), seal_name, (writes ? O_WRONLY | O_CREAT : O_RDONLY) | O_CLOEXEC, S_IRUSR);
    bool succeeded = writes ? write(seal, &sum, sizeof sum) == sizeof sum
                            : read(seal, &recorded, sizeof recorded) == sizeof recorded && recorded == sum;
    close(seal);
    closedir(folder);
    return succeeded;
}

bool seal_write(const char *path, const char *stem) {
    return use_seal(path, stem, true);
}

bool seal_is_intact(const char *path, const char *stem) {
    return use_seal(path, stem, false);
}
