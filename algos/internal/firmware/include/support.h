/* What the compiler's own output calls. It is put before every firmware. */
#include <ucc.h>

#define UCC_BARE_ __attribute__((used, weak, no_sanitize("undefined")))

UCC_BARE_ void __ubsan_handle_type_mismatch_minimal_abort(void) { ucc_fault_(0); }
UCC_BARE_ void __ubsan_handle_out_of_bounds_minimal_abort(void) { ucc_fault_(1); }
UCC_BARE_ void __ubsan_handle_divrem_overflow_minimal_abort(void) { ucc_fault_(2); }

UCC_BARE_ void *memmove(void *to, const void *from, size_t n) {
    char *t = to;
    const char *f = from;
    for (size_t i = 0; i < n; i++) {
        size_t at = t < f ? i : n - 1 - i;
        t[at] = f[at];
    }
    return to;
}

UCC_BARE_ void *memcpy(void *to, const void *from, size_t n) { return memmove(to, from, n); }

UCC_BARE_ void *memset(void *to, int byte, size_t n) {
    for (size_t i = 0; i < n; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}
