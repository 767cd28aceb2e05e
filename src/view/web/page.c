#include "view/web/page.h"

#include "base/embedded.h"
#include "base/text.h"
#include "view/json.h"
#include "view/web/pack.h"
#include "view/web/summary.h"

#define MODULE(name) EMBEDDED_TEXT(web_page_##name##_js)

/* The modules become one, so their imports go. No two may have a top-level name in common. */
static void write_module(struct output *out, const char *text)
{
	while (*text) {
		bool is_import = text_starts_with(text, "import ");
		const char *end = strchrnul(text, is_import ? ';' : '\n');
		end += *end != '\0';
		if (!is_import)
			output_bytes(out, text, end - text);
		text = end;
	}
}

static void write_script(struct output *out)
{
	/* Each comes after those that it imports. */
	const char *const modules[] = {
		MODULE(unpack),	      MODULE(tree),	  MODULE(frames),   MODULE(shares),
		MODULE(search),	      MODULE(states),	  MODULE(activity), MODULE(routes),
		MODULE(source),	      MODULE(dom),	  MODULE(format),   MODULE(colours),
		MODULE(state),	      MODULE(ranges),	  MODULE(heat_map), MODULE(timeline),
		MODULE(flame_layout), MODULE(flame_view), MODULE(save_svg), MODULE(tables),
		MODULE(header),	      MODULE(controls),	  MODULE(files),    MODULE(main),
	};
	output_text(out, "<script type=\"module\">\n");
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		write_module(out, modules[i]);
	output_text(out, "</script>\n");
}

static void write_data(struct output *out, const struct page_options *options)
{
	AUTO_OUTPUT struct output json = OUTPUT_IN_MEMORY;
	output_char(&json, '{');
	json_text(&json, "title", options->title ? options->title : "");
	json_open(&json, "defaults", '{');
	json_text(&json, "reverse", options->is_reversed ? "1" : "0");
	json_text(&json, "icicle", options->is_icicle ? "1" : "0");
	output_char(&json, '}');
	json_key(&json, "summary");
	summary_write(options->store, false, &json);
	output_format(out, "<script type=\"application/json\" id=\"about-data\">%s}</script>\n",
		      output_contents(&json));
	output_text(out, "<script type=\"text/plain\" id=\"sample-data\">");
	pack_write(out, options->store);
	output_text(out, "</script>\n");
}

void page_write(struct output *out, const struct page_options *options)
{
	output_text(out, EMBEDDED_TEXT(web_page_head_html));
	output_text(out, "<style>\n");
	output_text(out, EMBEDDED_TEXT(web_page_page_css));
	output_text(out, "</style>\n");
	output_text(out, EMBEDDED_TEXT(web_page_body_html));
	if (options->store)
		write_data(out, options);
	write_script(out);
}
