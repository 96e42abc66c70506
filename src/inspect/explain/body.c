// body.c: describes one optimized body: its frames, its machine code, and the IL and source that it came from.
#include "inspect/explain/document.h"

#include "base/options.h"
#include "base/utf.h"
#include "inspect/explain/disassembly.h"
#include "inspect/il_listing.h"
#include "inspect/member_text.h"

// A method's header comes before its first statement.
enum { LINES_OF_HEADER = 3 };

void describe_text(Report *report, cJSON *object, const char *name, const char *text) {
    if (text == NULL)
        return;
    size_t length;
    const uint16_t *units = utf16_from_utf8(&report->arena, text, strlen(text), &length);
    cJSON_AddStringToObject(object, name, utf8_from_utf16(&report->arena, units, length));
}

void describe_position(Report *report, cJSON *object, const Method *method, uint32_t il_offset) {
    cJSON_AddNumberToObject(object, "il_offset", il_offset);
    SourcePosition position = source_map_find(&report->sources, method, il_offset);
    if (position.file == NULL)
        return;
    describe_text(report, object, "file", position.file->path);
    cJSON_AddNumberToObject(object, "line", position.line);
    const char *text = source_line_text(position.file, position.line);
    describe_text(report, object, "source", text == NULL ? NULL : text + strspn(text, " \t"));
    if (position.file->has_changed)
        cJSON_AddTrueToObject(object, "has_changed");
}

static cJSON *add_object(cJSON *list) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

static void describe_il(Report *report, cJSON *frame, const Method *method) {
    cJSON *list = cJSON_AddArrayToObject(frame, "il");
    const MethodBody *body = method->body;
    IlInstruction instruction;
    Error error;
    for (uint32_t offset = 0;
         body != NULL && offset < body->il_size && il_decode(body->il, body->il_size, offset, &instruction, &error);
         offset = instruction.next) {
        cJSON *row = add_object(list);
        describe_position(report, row, method, offset);
        cJSON_DeleteItemFromObjectCaseSensitive(row, "source");
        describe_text(report, row, "text", il_listing_instruction(&report->arena, method, &instruction));
    }
}

static bool is_blank(const char *line) {
    return line == NULL || line[strspn(line, " \t")] == '\0';
}

static void describe_source(Report *report, cJSON *object, const Method *method) {
    SourcePosition extent = source_map_extent(&report->sources, method);
    if (source_line_text(extent.file, extent.line) == NULL)
        return;
    uint32_t first = extent.line;
    while (extent.line - first < LINES_OF_HEADER &&
           strstr(source_line_text(extent.file, first), method->name) == NULL &&
           !is_blank(source_line_text(extent.file, first - 1)))
        first--;
    cJSON *source = cJSON_AddObjectToObject(object, "source");
    describe_text(report, source, "file", extent.file->path);
    cJSON_AddNumberToObject(source, "first_line", first);
    uint32_t count = MINIMUM(extent.last_line, extent.file->lines.count) + 1 - first;
    cJSON_AddItemToObject(source, "lines", cJSON_CreateStringArray(&extent.file->lines.items[first - 1], (int)count));
}

// A method that is inlined several times has its IL at its first frame only.
static void describe_frames(Report *report, cJSON *object, const CodeInfo *code) {
    cJSON *list = cJSON_AddArrayToObject(object, "frames");
    for (uint32_t index = 0; index < code->inline_frame_count; index++) {
        const InlineFrame *frame = &code->inline_frames[index];
        cJSON *item = add_object(list);
        describe_text(report, item, "method", method_display_name(&report->arena, frame->method));
        if (index != 0) {
            cJSON_AddNumberToObject(item, "caller", frame->caller);
            describe_position(report, item, code->inline_frames[frame->caller].method, frame->call_il_offset);
        }
        uint32_t first = 0;
        while (code->inline_frames[first].method != frame->method)
            first++;
        cJSON_AddNumberToObject(item, "first_frame", first);
        if (first == index && options.explain_page_path != NULL)
            describe_il(report, item, frame->method);
    }
}

// An interrupt arrives after the instruction that took the time, which is the one before unless a jump leads there.
static void describe_code(Report *report, cJSON *object, const CodeInfo *code) {
    LIST_OF(Disassembled) instructions = {0};
    bool *is_target = ARENA_ZEROED(&report->arena, bool, code->size + 1);
    is_target[0] = is_target[code->size] = true;
    for (uint32_t offset = 0; offset < code->size; offset += instructions.items[instructions.count - 1].size) {
        LIST_PUSH(&report->arena, instructions, disassemble_one(&report->arena, code, code->start + offset));
        is_target[instructions.items[instructions.count - 1].jump_offset] = true;
    }
    cJSON *list = cJSON_AddArrayToObject(object, "code");
    CodeAddress address = code->start;
    for (uint32_t index = 0; index < instructions.count; index++) {
        Disassembled instruction = instructions.items[index];
        uint32_t offset = (uint32_t)(address - code->start);
        cJSON *row = add_object(list);
        cJSON_AddNumberToObject(row, "offset", offset);
        describe_text(report, row, "text", instruction.text);
        describe_text(report, row, "target", instruction.target);
        cJSON_AddNumberToObject(row, "samples",
                                samples_between(&report->samples, address + !is_target[offset],
                                                address + instruction.size + !is_target[offset + instruction.size]));
        const CodeSite *site = code_site_at(code, address);
        if (site != NULL && site->inline_frame < code->inline_frame_count) {
            cJSON_AddNumberToObject(row, "frame", site->inline_frame);
            describe_position(report, row, code->inline_frames[site->inline_frame].method, site->il_offset);
        }
        address += instruction.size;
    }
}

cJSON *describe_body(Report *report, const Body *body) {
    const CodeInfo *code = body->explanation.code;
    cJSON *object = cJSON_CreateObject();
    describe_text(report, object, "name", method_display_name(&report->arena, code->method));
    describe_text(report, object, "parameters", method_parameters_text(&report->arena, code->method));
    describe_text(report, object, "assembly", code->method->owner->assembly->name.name);
    cJSON_AddNumberToObject(object, "bytes", code->size);
    cJSON_AddNumberToObject(object, "samples", body->samples);
    if (code->is_continuation)
        describe_position(report, cJSON_AddObjectToObject(object, "loop"), code->method,
                          body->explanation.entry_il_offset);
    cJSON_AddItemToObject(object, "decisions", describe_decisions(report, body));
    describe_frames(report, object, code);
    if (options.explain_page_path != NULL)
        describe_source(report, object, code->method);
    if (options.explain_assembly || options.explain_page_path != NULL)
        describe_code(report, object, code);
    if (options.explain_ir)
        describe_text(report, object, "ir", body->explanation.ir);
    return object;
}
