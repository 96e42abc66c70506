#include "image/row_index.h"

#include "base/lock.h"
#include "base/region.h"
#include "base/table.h"

// A list that was handed out stays valid: growing copies the rows and leaves the old ones.
typedef struct {
    uint32_t *rows;
    uint32_t count, capacity;
} RowGroup;

struct RowIndex {
    RowIndex *next;
    MetadataColumn column;
    uint32_t indexed_count;
    Table groups; // From a cell, or an owner's row, to a RowGroup.
    Table owners; // From a member's row to its owner's.
};

static Lock index_lock;

// Takes the lock.
static RowIndex *lock_index(const Image *image, MetadataColumn column) {
    lock_acquire(&index_lock);
    for (RowIndex *index = image->row_index; index != NULL; index = index->next)
        if (index->column == column)
            return index;
    RowIndex *index = NEW_BESIDE(image, RowIndex);
    index->column = column;
    index->next = image->row_index;
    ((Image *)image)->row_index = index;
    return index;
}

static void add_row(RowIndex *index, uint32_t key, uint32_t row) {
    RowGroup *group = (RowGroup *)table_find(&index->groups, key);
    if (group == NULL) {
        group = NEW_BESIDE(index, RowGroup);
        table_add(&index->groups, key, (uintptr_t)group);
    }
    if (group->count == group->capacity) {
        group->capacity = MAXIMUM(2, group->capacity * 2);
        uint32_t *rows = ZEROED_BESIDE(index, uint32_t, group->capacity);
        if (group->count != 0)
            memcpy(rows, group->rows, group->count * sizeof *rows);
        group->rows = rows;
    }
    group->rows[group->count++] = row;
}

static RowList unlock_with_rows(const RowIndex *index, uint32_t key) {
    const RowGroup *group = (const RowGroup *)table_find(&index->groups, key);
    RowList list = group == NULL ? (RowList){0} : (RowList){.scattered = group->rows, .count = group->count};
    lock_release(&index_lock);
    return list;
}

RowList row_index_find(const Image *image, MetadataColumn column, uint32_t cell) {
    RowIndex *index = lock_index(image, column);
    uint32_t row_count = LOAD_ACQUIRE(image->tables[image->columns[column].table].row_count);
    if (image->is_dynamic && index->indexed_count < row_count && metadata_cell(image, column, row_count) == 0)
        row_count--; // The last row is still being written.
    while (index->indexed_count < row_count) {
        uint32_t row = ++index->indexed_count;
        add_row(index, metadata_cell(image, column, row), row);
    }
    return unlock_with_rows(index, cell);
}

void row_index_add_member(const Image *image, MetadataColumn list_column, uint32_t owner_row, uint32_t member_row) {
    RowIndex *index = lock_index(image, list_column);
    add_row(index, owner_row, member_row);
    table_add(&index->owners, member_row, owner_row);
    lock_release(&index_lock);
}

RowList row_index_members(const Image *image, MetadataColumn list_column, uint32_t owner_row) {
    return unlock_with_rows(lock_index(image, list_column), owner_row);
}

uint32_t row_index_owner(const Image *image, MetadataColumn list_column, uint32_t member_row) {
    uint32_t owner = (uint32_t)table_find(&lock_index(image, list_column)->owners, member_row);
    lock_release(&index_lock);
    return owner;
}
