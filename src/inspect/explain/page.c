// page.c: the report as one page. It is page.html with the document in place of a marker.
#include "inspect/explain/document.h"

#include <strings.h>

#define MARKER "@DOCUMENT@"

__asm__(".pushsection .rodata\n"
        "page_template: .incbin \"src/inspect/explain/page.html\"\n"
        ".byte 0\n"
        ".popsection");
extern const char page_template[] __attribute__((visibility("hidden")));

bool starts_like_page(const char *start) {
    return strncasecmp(start, page_template, strcspn(page_template, "\n")) == 0;
}

// Only `<` can end a script element, and in JSON it occurs only inside strings, where it has an escape.
void print_page(FILE *output, const cJSON *document) {
    const char *marker = strstr(page_template, MARKER);
    char *text = cJSON_PrintUnformatted(document);
    CHECK(marker != NULL && text != NULL);
    fwrite(page_template, 1, (size_t)(marker - page_template), output);
    for (const char *next = text; *next != '\0'; next++) {
        if (*next == '<')
            fputs("\\u003c", output);
        else
            fputc(*next, output);
    }
    fputs(marker + strlen(MARKER), output);
    cJSON_free(text);
}
