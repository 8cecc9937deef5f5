/* Linked into the portable program only, with --wrap. A static program that loads a library also loads the
 * host's C library beside its own, and crashes where their versions differ. So it loads nothing. */
#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
iconv_t __real_iconv_open(const char *to, const char *from);

void *__wrap_dlopen(const char *path, int flags)
{
    (void)path, (void)flags;
    return NULL;
}

const char *__wrap_dlerror(void)
{
    return "the portable wavecast loads no libraries; use the .deb or a build from source";
}

/* glibc loads its UTF-16 converter, but has UCS-2 built in: the same for characters up to U+FFFF. */
iconv_t __wrap_iconv_open(const char *to, const char *from)
{
    if (strcmp(from, "UTF-16LE") == 0)
        return __real_iconv_open(to, "UCS-2LE");
    if (strcmp(from, "UTF-16BE") == 0)
        return __real_iconv_open(to, "UCS-2BE");
    errno = EINVAL;
    return (iconv_t)(intptr_t)-1; /* NOLINT(performance-no-int-to-ptr) */
}
/* NOLINTEND(bugprone-reserved-identifier) */
