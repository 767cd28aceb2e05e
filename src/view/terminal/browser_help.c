#include "profile/verdict.h"
#include "view/terminal/browser.h"

static const char table_help[] = "Enter, Right  open or close the callers or callees of a row\n"
				 "E, C          open everything under the cursor; close all\n"
				 "r             callers or callees\n"
				 "T             self or total\n"
				 "o             what the rows are broken down by\n"
				 "/             show only the rows that hold a text\n"
				 "f             show only the rows with this many samples\n"
				 "Esc, Left     undo the search, then the last zoom\n"
				 "g             flame graph\n"
				 "q             quit\n";

static const char flame_help[] =
	"Up, Down      to the largest callee; to the caller\n"
	"Left, Right   to a neighbour\n"
	"Enter, Esc    zoom into a box; zoom out\n"
	"Home          to the root\n"
	"/, n          mark the boxes that hold a text; go to the next\n"
	"r             merge from the sampled functions, or from the roots\n"
	"g, q          back to the table\n";

static const char code_help[] =
	"Tab, Shift-Tab  the next hottest row; the one before\n"
	"H               the hottest row\n"
	"Enter           follow a jump or a call\n"
	"s               source and instructions, instructions, or source\n"
	"t               percent of the function, percent of all, or samples\n"
	"b               the next body: another tier, or another caller of inlined code\n"
	"F               show only the rows with this share\n"
	"/, n            find a text; find it again\n"
	"Esc, Left       back from a call\n"
	"q, S            leave the annotation\n";

static const char common_help[] =
	"a, s          annotate the function under the cursor; one by name\n"
	"t, p, c, l    zoom into a thread, process, container or library\n"
	"K, U          hide the kernel; hide user code\n"
	"Tab           the next event\n"
	"i             the machine, the command and the verdict\n";

static const char live_help[] =
	"Space         pause\n"
	"w             save the samples on screen as a recording\n"
	"d, e          seconds between updates; the number of rows\n"
	"z             forget old samples at each update, or let them decay\n";

void browser_show_help(struct browser *browser)
{
	static const char *const pages[] = {
		[PAGE_TABLE] = table_help, [PAGE_FLAME] = flame_help, [PAGE_CODE] = code_help
	};
	dialog_open(&browser->dialog, DIALOG_PAGE, "Keys");
	dialog_add_text(&browser->dialog, pages[browser->page]);
	if (browser->page != PAGE_CODE) {
		dialog_add_text(&browser->dialog, common_help);
		dialog_add_text(&browser->dialog, browser->live ? live_help : "");
	}
}

const char *browser_hints(const struct browser *browser)
{
	if (browser->page == PAGE_CODE)
		return "? keys,q back,Tab next hottest,Enter follow,s source,t values,/ find,b next body,";
	if (browser->page == PAGE_FLAME)
		return "? keys,q back,Arrows move,Enter zoom,Esc out,a annotate,/ search,r reverse,";
	if (browser->live)
		return "? keys,q quit,Enter open,a annotate,g flame,/ search,Space pause,w save,"
		       "T self/total,r callers/callees,t thread,p process,l library,o sort,";
	return "? keys,q quit,Enter open,a annotate,g flame,/ search,T self/total,o sort,"
	       "r callers/callees,t thread,p process,l library,Tab event,";
}

void browser_show_facts(struct browser *browser)
{
	const struct profile *profile = browser->scene->profile;
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	CLEANUP(verdict_deinit) struct verdict verdict;
	verdict_init(&verdict, profile);
	/* A live profile's totals reach back beyond its stacks. */
	if (!browser->live)
		verdict_write(&verdict, "", &text);
	for (size_t i = 0; browser->live && i < verdict.advice.count; i++)
		output_format(&text, "%s\n", verdict.advice.items[i]);
	vector_each(fact, &profile->facts)
		if (strcmp(fact->name, FACT_ADVICE) != 0)
			output_format(&text, "%s: %s\n", fact->name, fact->value);
	dialog_open(&browser->dialog, DIALOG_PAGE, "This profile");
	dialog_add_text(&browser->dialog, output_contents(&text));
}
