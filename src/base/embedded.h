/*
 * Every .js, .css, .html, .svg, .py and .pl file under src/ and web/ can be had as a C string,
 * named after its path: EMBEDDED_TEXT(web_flame_js) is web/flame.js. Unused ones are not linked.
 */
#pragma once

#define EMBEDDED_TEXT(name)                                   \
	({                                                    \
		extern const unsigned char embedded_##name[]; \
		(const char *)embedded_##name;                \
	})
