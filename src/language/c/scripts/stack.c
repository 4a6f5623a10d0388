/* Linked into each program: prints the stack when a signal is about to end it. It allocates nothing, since the heap may be what is broken. */
#define _GNU_SOURCE
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_FRAMES = 40 };
static struct { uintptr_t address; const char *module; } frames[MOST_FRAMES];
static int count;
static char own_path[4096], spare_stack[1 << 17];

static int place(struct dl_phdr_info *module, size_t size, void *unused) {
    for (int at = 0; at < module->dlpi_phnum; at++) {
        const ElfW(Phdr) *part = &module->dlpi_phdr[at];
        if (part->p_type == PT_LOAD && frames[count].address - module->dlpi_addr - part->p_vaddr < part->p_memsz) {
            frames[count].address -= module->dlpi_addr;
            frames[count++].module = module->dlpi_name[0] ? module->dlpi_name : own_path;
            return 1;
        }
    }
    return 0;
}

static _Unwind_Reason_Code step(struct _Unwind_Context *context, void *skipped) {
    int is_exact = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
    frames[count].address = address - !is_exact;
    if (*(int *)skipped) --*(int *)skipped;
    else dl_iterate_phdr(place, 0);
    return count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* One run of addr2line for each row of frames in the same file. The system's libraries have no lines to show. */
static void print_stack(int number) {
    static char words[MOST_FRAMES][20];
    const char *name = number == SIGSEGV ? "SEGV" : number == SIGABRT ? "ABRT" : number == SIGFPE ? "FPE" : number == SIGBUS ? "BUS" : number == SIGILL ? "ILL" : "ALRM";
    int skipped = 2; /* This function and its caller. */
    count = 0;
    _Unwind_Backtrace(step, &skipped);
    write(2, words[0], sprintf(words[0], "\nStack at SIG%s:\n", name));
    for (int at = 0; at < count;) {
        const char *module = frames[at].module;
        char *call[MOST_FRAMES + 8] = {"sh", "-c", "addr2line -fCipe \"$@\" | sed '/(inlined by)/!s/^/  from /' >&2", "sh", (char *)module};
        for (int next = 5; at < count && frames[at].module == module; at++) {
            sprintf(words[at], "%lx", (unsigned long)frames[at].address);
            call[next++] = words[at];
        }
        if (!strncmp(module, "/lib", 4) || !strncmp(module, "/usr/", 5) || module[0] != '/') continue;
        /* Unlike fork, this takes none of the allocator's locks. */
        pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0) _exit(execv("/bin/sh", call));
        waitpid(child, 0, 0);
    }
}

static void die(int number) {
    print_stack(number);
    raise(number);
}

/* For the driver of a snippet that is said to hang. */
__attribute__((weak)) void reproforge_print_stack(void) {
    print_stack(SIGALRM);
}

__attribute__((constructor(101))) static void watch(void) {
    const int numbers[] = {SIGSEGV, SIGABRT, SIGFPE, SIGBUS, SIGILL};
    stack_t spare = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    struct sigaction action = {.sa_handler = die, .sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER};
    readlink("/proc/self/exe", own_path, sizeof own_path - 1);
    sigaltstack(&spare, 0);
    for (int at = 0; at < 5; at++) sigaction(numbers[at], &action, 0);
}
