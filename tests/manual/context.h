/* The reader's own code, which the manual's examples call without showing it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

typedef struct Request Request;
typedef struct Table Table;

extern const char *name, *file, *text;
extern int line;

int *make_input(void);
int sort_copy(const int *input);
Table *table_new(long long size);
int table_find(const Table *table, int key);
void table_free(Table *table);
void queue_push(Request *request);
int run_query(Request *request);
void parse(const char *text);
void work(void);
