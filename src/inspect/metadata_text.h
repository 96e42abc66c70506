// metadata_text.h: prints tokens and signatures in the syntax of IL assembly. It reads one image and binds nothing.
#pragma once

#include "image/metadata.h"
#include "image/signature.h"

#include <stdio.h>

typedef struct {
    FILE *output;
    const Image *image;
    Error *error;
    int depth;               // Of types within types.
    int specification_count; // The TypeSpecs within the outermost token or type.
} MetadataPrinter;

// A type, method, field, signature or string token.
MUST_USE bool print_token(MetadataPrinter *printer, uint32_t token);
// The next type of a signature.
MUST_USE bool print_signature_type(MetadataPrinter *printer, Reader *reader);
