/* Reads the terminals' books from the log, through the same rules as the consumers. */
#pragma once

#include "common/store/pipeline.h"
#include "console/period.h"
#include "consumer/book.h"

typedef struct {
    Period period;
    const char *store;    /* or NULL for all */
    const char *terminal; /* likewise */
} BookQuestion;

/* `day` stands for both ends. Each text may be NULL, and the caller sets the store and terminal. */
bool book_question_parse(const Rules *rules, const char *day, const char *from, const char *to,
                         BookQuestion *question, GError **error);

/* Hears each balanced book, which lasts only for the call. `span` is the period in its store. */
typedef void BookVisitor(void *context, const Book *book, const Calendar *calendar, Span span);

bool books_visit(Pipeline *pipeline, const BookQuestion *question, BookVisitor *visit,
                 void *context, GError **error);
