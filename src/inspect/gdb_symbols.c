// Bodies become the symbols of ELF files in memory. They need no unwind tables: each starts with the prologue that
// debuggers recognize. Everything that gdb does slows down with the count of files, so adjacent bodies share one, which
// is withdrawn, extended and offered again.
#include "inspect/gdb_symbols.h"

#include "base/lock.h"
#include "threads/thread.h"

#include <elf.h>
#include <signal.h>

enum { BREAKPOINT_INSTRUCTION = 0xCC, ACTION_REGISTER = 1, ACTION_UNREGISTER };
enum { SECTION_CODE = 1, SECTION_SYMBOLS, SECTION_NAMES, SECTION_COUNT };

// The layouts and names of these three are the debugger's.
typedef struct Entry {
    struct Entry *next, *previous;
    const void *file;
    uint64_t size;
} Entry;

struct {
    uint32_t version, action;
    Entry *relevant, *first;
} __jit_debug_descriptor = {.version = 1};

__attribute__((noinline)) void __jit_debug_register_code(void) {
    __asm__ volatile("" : : : "memory");
}

#define SECTION_NAMES_TEXT "\0.text\0.symtab\0.strtab"
enum { NAME_OF_CODE = 1, NAME_OF_SYMBOLS = 7, NAME_OF_NAMES = 15 };

// The gap is too small to hide another thread's body, so the files do not overlap.
enum { SYMBOL_CAPACITY = 128, NAMES_CAPACITY = 8192, LONGEST_NAME = 1024, WIDEST_GAP = 64 };

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbols[SYMBOL_CAPACITY];
    char names[NAMES_CAPACITY];
    Entry entry;
} SymbolFile;

static Lock lock;
static Arena files;
static SymbolFile *latest[TIER_OPTIMIZED + 1];

bool gdb_symbols_are_awaited(void) {
    return *(const volatile uint8_t *)__jit_debug_register_code == BREAKPOINT_INSTRUCTION;
}

// A signal that arrives while gdb steps over its breakpoint makes it read the same notice twice. Only native
// mode keeps the collector's away.
static void notify(Entry *entry, uint32_t action) {
    sigset_t all, earlier;
    sigfillset(&all);
    sigdelset(&all, SIGTRAP);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    __jit_debug_descriptor.relevant = entry;
    __jit_debug_descriptor.action = action;
    NativeScope scope;
    bool is_managed = current_thread != NULL && current_thread->native_stack_pointer == 0;
    if (is_managed)
        thread_enter_native(&scope);
    __jit_debug_register_code();
    if (is_managed)
        thread_leave_native();
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

static SymbolFile *create_file(CodeAddress start) {
    SymbolFile *file = ARENA_NEW(&files, SymbolFile);
    file->header = (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                .e_type = ET_REL,
                                .e_machine = EM_X86_64,
                                .e_version = EV_CURRENT,
                                .e_shoff = offsetof(SymbolFile, sections),
                                .e_ehsize = sizeof(Elf64_Ehdr),
                                .e_shentsize = sizeof(Elf64_Shdr),
                                .e_shnum = SECTION_COUNT,
                                .e_shstrndx = SECTION_NAMES};
    file->sections[SECTION_CODE] = (Elf64_Shdr){NAME_OF_CODE, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, .sh_addr = start};
    file->sections[SECTION_SYMBOLS] = (Elf64_Shdr){NAME_OF_SYMBOLS,
                                                   SHT_SYMTAB,
                                                   .sh_offset = offsetof(SymbolFile, symbols),
                                                   .sh_size = sizeof(Elf64_Sym),
                                                   .sh_link = SECTION_NAMES,
                                                   .sh_info = 1,
                                                   .sh_entsize = sizeof(Elf64_Sym)};
    file->sections[SECTION_NAMES] = (Elf64_Shdr){NAME_OF_NAMES, SHT_STRTAB, .sh_offset = offsetof(SymbolFile, names),
                                                 .sh_size = sizeof SECTION_NAMES_TEXT};
    memcpy(file->names, SECTION_NAMES_TEXT, sizeof SECTION_NAMES_TEXT);
    file->entry = (Entry){__jit_debug_descriptor.first, NULL, file, offsetof(SymbolFile, entry)};
    if (file->entry.next != NULL)
        file->entry.next->previous = &file->entry;
    __jit_debug_descriptor.first = &file->entry;
    return file;
}

static bool can_take(const SymbolFile *file, const CodeInfo *code, size_t name_length) {
    return file != NULL && file->sections[SECTION_SYMBOLS].sh_size < sizeof file->symbols &&
           file->sections[SECTION_NAMES].sh_size + name_length < sizeof file->names &&
           code->start - file->sections[SECTION_CODE].sh_addr - file->sections[SECTION_CODE].sh_size <= WIDEST_GAP;
}

static void append_symbol(SymbolFile *file, const CodeInfo *code, const char *name, size_t name_length) {
    Elf64_Shdr *symbols = &file->sections[SECTION_SYMBOLS], *names = &file->sections[SECTION_NAMES];
    uint64_t offset = code->start - file->sections[SECTION_CODE].sh_addr;
    file->symbols[symbols->sh_size / sizeof(Elf64_Sym)] = (Elf64_Sym){
        (Elf64_Word)names->sh_size, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STV_DEFAULT, SECTION_CODE, offset, code->size};
    memcpy(file->names + names->sh_size, name, name_length);
    symbols->sh_size += sizeof(Elf64_Sym);
    names->sh_size += name_length + 1;
    file->sections[SECTION_CODE].sh_size = offset + code->size;
}

void gdb_symbols_add(const CodeInfo *code) {
    Arena scratch = {0};
    const char *name = method_display_name(&scratch, code->method);
    size_t length = strnlen(name, LONGEST_NAME);
    lock_acquire(&lock);
    SymbolFile **file = &latest[code->tier];
    if (can_take(*file, code, length))
        notify(&(*file)->entry, ACTION_UNREGISTER);
    else
        *file = create_file(code->start);
    append_symbol(*file, code, name, length);
    notify(&(*file)->entry, ACTION_REGISTER);
    lock_release(&lock);
    arena_release(&scratch);
}
