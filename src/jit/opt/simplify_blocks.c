// Turns a call that moves or fills a small, constant count of bytes into loads and stores.
#include "jit/ir/pieces.h"
#include "jit/opt/simplify.h"

Node *simplify_block_call(Builder *builder, Node *node) {
    bool moves = node->call->helper == HELPER_MOVE_BYTES;
    if (node->call->kind != CALL_HELPER || (!moves && node->call->helper != HELPER_FILL_BYTES))
        return NULL;
    Node *destination = node_input(node, 0), *source = node_input(node, 1), *size = node_input(node, 2);
    if (!node_is_constant(size) || (uint64_t)size->integer > LARGEST_PIECED_SIZE ||
        (!moves && !node_is_constant(source)))
        return NULL;
    if (size->integer != 0) {
        Pieces pieces = pieces_of((uint32_t)size->integer);
        Node *values[MAXIMUM_PIECES];
        uint8_t filling[LARGEST_PIECED_SIZE];
        memset(filling, moves ? 0 : (uint8_t)source->integer, sizeof filling);
        if (moves)
            build_check_null(builder, source);
        // The ranges may overlap, so all is read before anything is written.
        for (uint32_t index = 0; index < pieces.count; index++)
            values[index] = moves ? build_load(builder, source, piece_at(pieces, index))
                                  : build_piece(builder, piece_at(pieces, index), filling);
        build_check_null(builder, destination);
        for (uint32_t index = 0; index < pieces.count; index++)
            build_store(builder, destination, piece_at(pieces, index), values[index]);
    }
    node_remove(node);
    return node;
}
