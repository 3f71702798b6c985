/* What each kind of event in a Chrome trace becomes. In the files here, ' stands for ". */
#include "tests/support/support.h"

#define BLOCKS "SELECT name, ts, dur, depth FROM blocks"
#define UNFINISHED "SELECT name, ts, dur, depth, unfinished FROM blocks"

#define X(name, ts, dur) "{'ph':'X','name':'" name "','ts':" #ts ",'dur':" #dur "},"
#define B(name, ts) "{'ph':'B','name':'" name "','ts':" #ts "},"
#define E(name, ts) "{'ph':'E','name':'" name "','ts':" #ts "},"
#define ON(tid, rest) "{'tid':" tid "," rest "},"

typedef struct {
    const char *name, *file, *query, *answer;
} Case;

static const Case cases[] = {
    {"halves-in-any-order", "[" E("b", 9) B("c", 2) E("a", 10) B("a", 0) E("c", 8) B("b", 1),
     BLOCKS, "a,0,10000,0\nb,1000,8000,1\nc,2000,6000,2"},
    {"halves-shuffled-within-an-instant",
     "[" B("inner", 0) B("outer", 0) E("inner", 1) B("next", 2) E("outer", 2) E("next", 3), BLOCKS,
     "outer,0,2000,0\ninner,0,1000,1\nnext,2000,1000,0"},
    {"halves-place-blocks-of-no-length",
     "[" B("before", 0) E("", 0) B("a", 0) B("last", 1) E("", 1) E("", 1) B("after", 1) E("", 1),
     BLOCKS, "before,0,0,0\na,0,1000,0\nlast,1000,0,1\nafter,1000,0,0"},
    {"end-of-another-name-closes", "[" B("a", 0) B("b", 1) E("other", 2) E("", 3), BLOCKS,
     "a,0,3000,0\nb,1000,1000,1"},
    {"surplus-end-closes-nothing", "[" B("a", 0) E("a", 14) E("stray", 5) E("", 20),
     "SELECT blocks.dur, count FROM blocks, losses", "14000,2"},
    {"unfinished", "[" X("a", 0, 5) B("in a", 1) B("open", 6) "{'ph':'X','name':'x','ts':9}",
     UNFINISHED, "a,0,5000,0,0\nin a,1000,4000,1,1\nopen,6000,3000,0,1\nx,9000,0,0,1"},
    {"longer-is-outside", "[" X("short", 0, 1) B("long", 0) E("long", 2), BLOCKS,
     "long,0,2000,0\nshort,0,1000,1"},
    {"first-of-equals-is-outside", "[" X("a", 0, 1) X("b", 0, 1), BLOCKS, "a,0,1000,0\nb,0,1000,1"},
    {"unless-children-come-first", "[" X("c", 1, 1) X("b", 0, 3) X("a", 0, 3), BLOCKS,
     "a,0,3000,0\nb,0,3000,1\nc,1000,1000,2"},
    {"overlap-gets-a-lane", "[" X("a", 0, 10) X("b", 5, 10) X("c", 6, 10),
     "SELECT name, ts, dur, self_dur, tid, (SELECT count(*) FROM threads) FROM blocks",
     "a,0,10000,10000,0,3\nb,5000,10000,10000,0,3\nc,6000,10000,10000,0,3"},
    {"epoch-is-exact",
     "[" X("a", 1700000000123456.789, 0.0015) X("b", 1.700000000123457001e15, "0.0004"),
     "SELECT ts, dur, value FROM blocks, meta WHERE key = 'wall_start_ns'",
     "0,2,1700000000123456789\n212,0,1700000000123456789"},
    {"rounding-keeps-the-nesting",
     "[" X("a", 0.0004, 1.0004) X("in a", 0.5006, 0.4996) X("b", 2.0006, 1.0006)
         X("after b", 3.0013, 1),
     BLOCKS, "a,0,1001,0\nin a,501,499,1\nb,2001,1000,0\nafter b,3001,1000,0"},
    {"wide-integers-keep-their-digits",
     "[{'ph':'X','ts':0,'args':{'a':18446744073709551615,'b':9223372036854775807}}",
     "SELECT value, typeof(value) FROM args",
     "18446744073709551615,text\n9223372036854775807,integer"},
    {"base-moves-the-wall-clock",
     "{'traceEvents':[" X("a", -5, 1) "{}],'baseTimeNanoseconds':1700000000000000001}",
     "SELECT ts, value FROM blocks, meta WHERE key = 'wall_start_ns'", "0,1699999999999995001"},
    {"time-years-away", "[" X("a", 1700000000000000, 1) X("b", 1700000000000002, 1) X("zero", 0, 1),
     "SELECT max(blocks.ts), reason FROM blocks, losses",
     "2000,its time is years away from the others"},
    {"ids-of-any-kind",
     "[" ON("7", "'ph':'i','ts':0") ON("'7'", "'ph':'i','ts':0") ON("4294967303", "'ph':'i','ts':0")
         ON("'stream 7'", "'ph':'i','ts':0")
             ON("-1", "'ph':'i','ts':0") "{'pid':9,'ph':'i','ts':0}",
     "SELECT pid, tid, name, points FROM threads",
     "0,7,Thread 7,2\n0,2140000001,Thread 4294967303,1\n0,2140000002,stream 7,1\n0,-1,Thread -1,1\n"
     "9,9,Thread 9,1"},
    {"metadata-comes-last",
     "[" X("a", 100, 1) "{'ph':'M','ts':0,'name':'thread_name','args':{'name':'main'}},"
                        "{'ph':'M','name':'process_labels','args':{'labels':'GPU 0'}},"
                        "{'ph':'M','name':'process_name','args':{'name':'train'}}]",
     "SELECT thread, blocks.ts, processes.name FROM blocks, processes", "main,0,train (GPU 0)"},
    {"arguments",
     "[{'args':{'i':-9007199254740993,'r':1.0,'t':'NaN "
     "\\'\\u00e9','o':{'b':true,'l':[1,{'k':'v'}]},"
     "'n':-nan,'f':Infinity},'ph':'B','ts':0},{'ph':'E','ts':1,'args':{'late':1}}]",
     "SELECT key, typeof(value), replace(replace(value, '\"', ''''), ',', ';') FROM args",
     "i,integer,-9007199254740993\nr,real,1.0\nt,text,NaN 'é\no.b,text,true\n"
     "o.l,text,[1;{'k':'v'}]\nn,null,\nf,real,Inf\nlate,integer,1"},
    {"zero-does-not-end-a-text",
     "[" X("a\\u0000b", 0, 1) X("a\\u0000c", 1, 1)
         X("a\\\\u0000", 2,
           1) "{'ph':'X','name':'a','ts':3,'dur':1,'args':{'k\\u0000l':'\\u0000v'}}]",
     "SELECT blocks.name, key, value FROM blocks LEFT JOIN args ON block_id = id",
     "a␀b,,\na␀c,,\na\\u0000,,\na,k␀l,␀v"},
    {"half-a-surrogate-pair-takes-nothing-with-it",
     "[" X("\\ud83dxy", 0, 1) X("\\uD83D\\u0041", 1, 1) X("\\ud83d\\uDE00", 2, 1)
         X("z\\ud83d", 3, 1),
     "SELECT name FROM blocks", "\uFFFDxy\n\uFFFDA\n\U0001F600\nz\uFFFD"},
    {"detail-and-category", "[{'ph':'X','ts':0,'dur':1,'cat':'cc','args':{'detail':'a.h'}}]",
     "SELECT text, value, file FROM blocks, args, descriptors WHERE kind = 'block'", "a.h,a.h,cc"},
    {"instants",
     "[{'ph':'i','name':'e','ts':1,'args':{'k':2}},{'ph':'I','s':'g','name':'g','ts':2},"
     "{'ph':'i','s':'p','pid':3,'name':'p','ts':3}]",
     "SELECT name, text FROM events UNION ALL SELECT name, pid FROM markers", "e,k: 2\ng,0\np,3"},
    {"counters",
     "[{'ph':'C','name':'n','ts':0,'args':{'value':'1.5','free':2,'bad':'x'}},"
     "{'ph':'C','name':'n','id':'b','ts':1,'args':{'value':3}}]",
     "SELECT name, value, count FROM counters, losses", "n,1.5,1\nn free,2,1\nn[b],3,1"},
    {"spans-match-category",
     "[{'ph':'b','name':'s','cat':'x','id':'0x10','ts':0},{'ph':'b','name':'s','cat':'y','id':16,"
     "'ts':1},{'ph':'e','name':'s','cat':'x','id':16,'ts':2,'args':{'k':5}},"
     "{'ph':'e','name':'s','cat':'y','id':16,'ts':9}]",
     "SELECT ts, dur, spans.id = 16, value FROM spans LEFT JOIN span_args USING (span_id)"
     " ORDER BY ts",
     "0,2000,1,5\n1000,8000,0,"},
    {"local-ids-stay-in-their-process",
     "[{'ph':'b','pid':1,'id2':{'local':1},'ts':0},{'ph':'e','pid':2,'id2':{'local':1},'ts':1},"
     "{'ph':'S','name':'old','pid':1,'id':'x','ts':1},{'ph':'F','name':'old','pid':2,'id':'x',"
     "'ts':3}]",
     "SELECT dur, unfinished, end_pid FROM spans ORDER BY ts", "3000,1,\n2000,0,2"},
    {"spans-of-one-id-children-first",
     "[{'ph':'b','id':0,'ts':0,'args':{'detail':'inner'}},{'ph':'e','id':0,'ts':1},"
     "{'ph':'b','id':0,'ts':0,'args':{'detail':'outer'}},{'ph':'e','id':0,'ts':2}]",
     "SELECT text, dur FROM spans ORDER BY dur", "inner,1000\nouter,2000"},
    {"flows",
     "[" ON("1", "'ph':'s','id':1,'ts':0") ON("2", "'ph':'t','id':1,'ts':1")
         ON("3", "'ph':'f','id':1,'ts':2") ON("3", "'ph':'X','ts':5,'dur':1")
             ON("1", "'ph':'s','id':2,'ts':3") ON("3", "'ph':'f','bp':'e','id':2,'ts':4"),
     "SELECT tid, end_tid, ts, dur FROM flows ORDER BY ts",
     "1,2,0,1000\n2,3,1000,4000\n1,3,3000,1000"},
    {"bound-flows-branch",
     "[" ON("3", "'ph':'X','ts':2,'dur':1,'bind_id':1,'flow_in':true")
         ON("2", "'ph':'X','ts':1,'dur':1,'bind_id':1,'flow_in':true")
             ON("1", "'ph':'X','ts':0,'dur':1,'bind_id':1,'flow_out':true"),
     "SELECT tid, end_tid FROM flows ORDER BY dur", "1,2\n1,3"},
    {"skipped-is-counted",
     "[{'ph':'P','ts':0},{'ph':'P','ts':1},{'ph':'X','ts':'soon'},7,{'name':'a'},{'ph':'X','ts':1",
     "SELECT count, substr(reason, 1, 20) FROM losses ORDER BY reason",
     "1,an event had no phas\n1,an event had no time\n1,an event was not a J\n"
     "2,events of phase 'P' \n1,the file is cut off;"},
    {"missing-bracket-loses-nothing", "\xef\xbb\xbf [\r\n" X("a", 0, 1), "SELECT * FROM losses",
     ""},
    {"other-members",
     "{'results':[1],'traceEvents':[],'otherData':{'v':[1,'two']},'samples':[{},{}]}",
     "SELECT key, value, count FROM environment, losses",
     "results[0],1,2\notherData.v[0],1,2\notherData.v[1],two,2"},
    {"what-an-export-adds",
     "{'traceEvents':[{'ph':'X','name':'a','ts':1,'dur':1,'kymo_depth':0,'args':{'kymo.label':'l',"
     "'kymo.unfinished':true}},{'ph':'X','name':'z','ts':2,'dur':0,'kymo_depth':1},"
     "{'ph':'M','name':'thread_name','args':{'kymo.tid':5}}],'kymo':{'end_ns':9000}}",
     "SELECT name, ts, depth, text, unfinished, tid FROM blocks", "a,1000,0,l,1,5\nz,2000,1,,0,5"},
};

static void test_case(gconstpointer data)
{
    const Case *own = data;
    g_autofree char *text = g_strdelimit(g_strdup(own->file), "'", '"');
    kymo_test_write("trace", text);
    kymo_assert_query("trace", own->query, own->answer);
}

int main(int argc, char **argv)
{
    kymo_test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/import-chrome/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    return g_test_run();
}
