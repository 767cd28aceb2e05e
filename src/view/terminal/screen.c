#include "view/terminal/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"

#define INK_COUNT (INK_BOX_FIRST + BOX_KIND_COUNT * BOX_SHADES)
#define ESCAPE_DELAY_MS 25
#define CONTROL(letter) ((letter) - '@')

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV,
				     SIGILL, SIGFPE, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };

static struct {
	SCREEN *curses;
	FILE *input, *output;
	int output_fd;
	struct termios modes;
	char leaving[256]; /* what a signal handler writes to put the terminal back */
	bool is_unicode, has_colour;
	attr_t attributes[INK_COUNT];
	short pairs[INK_COUNT];
} screen;

bool screen_is_possible(void)
{
	const char *name = getenv("TERM");
	return isatty(STDOUT_FILENO) && name && *name && !text_equal(name, "dumb");
}

static void restore_and_die(int number)
{
	file_write_all(screen.output_fd, screen.leaving, strlen(screen.leaving));
	tcsetattr(screen.output_fd, TCSANOW, &screen.modes);
	signal(number, SIG_DFL);
	raise(number);
}

/* Signals that someone else handles or ignores are left to them. */
static void replace_handlers(void (*old)(int), void (*new)(int))
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		struct sigaction now;
		if (sigaction(fatal_signals[i], NULL, &now) == 0 && now.sa_handler == old)
			signal(fatal_signals[i], new);
	}
}

static int add_to_leaving(int character)
{
	size_t length = strlen(screen.leaving);
	if (length + 1 < sizeof screen.leaving)
		screen.leaving[length] = (char)character;
	return character;
}

static void prepare_leaving(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		if (tigetstr(capabilities[i]))
			tputs(tigetstr(capabilities[i]), 1, add_to_leaving);
}

static void set_colour(unsigned ink, int foreground, int background, attr_t attributes)
{
	screen.pairs[ink] = (short)(ink + 1);
	screen.attributes[ink] = attributes;
	init_pair(screen.pairs[ink], (short)foreground, (short)background);
}

static void choose_colours(void)
{
	static const u8 shades[BOX_KIND_COUNT][BOX_SHADES] = {
		[BOX_GREY] = { 248, 250, 247, 251 },	 [BOX_NATIVE] = { 209, 203, 210, 167 },
		[BOX_KERNEL] = { 214, 215, 178, 220 },	 [BOX_JAVA] = { 77, 114, 113, 78 },
		[BOX_INLINED] = { 80, 116, 117, 74 },	 [BOX_BLOCKED] = { 67, 67, 67, 67 },
		[BOX_RUNNABLE] = { 196, 196, 196, 196 },
	};
	static const u8 basic[BOX_KIND_COUNT] = { COLOR_WHITE, COLOR_RED,  COLOR_YELLOW,
						  COLOR_GREEN, COLOR_CYAN, COLOR_BLUE,
						  COLOR_RED };
	bool is_rich = COLORS >= 256;
	set_colour(INK_HOT, COLOR_RED, -1, A_BOLD);
	set_colour(INK_WARM, COLOR_GREEN, -1, A_NORMAL);
	set_colour(INK_SOURCE, COLOR_CYAN, -1, A_NORMAL);
	set_colour(INK_NOTE, COLOR_YELLOW, -1, A_NORMAL);
	set_colour(INK_BAR, is_rich ? 231 : COLOR_WHITE, is_rich ? 24 : COLOR_BLUE, A_BOLD);
	set_colour(INK_BOX_MATCH, is_rich ? 16 : COLOR_BLACK, is_rich ? 213 : COLOR_MAGENTA,
		   A_NORMAL);
	for (unsigned i = 0; i < BOX_KIND_COUNT * BOX_SHADES; i++)
		set_colour(INK_BOX_FIRST + i, is_rich ? 16 : COLOR_BLACK,
			   is_rich ? shades[i / BOX_SHADES][i % BOX_SHADES] : basic[i / BOX_SHADES],
			   A_NORMAL);
}

static void choose_inks(void)
{
	screen.attributes[INK_FAINT] = A_DIM;
	screen.attributes[INK_STRONG] = screen.attributes[INK_HOT] = A_BOLD;
	screen.attributes[INK_BAR] = screen.attributes[INK_SELECTED] = A_REVERSE;
	screen.attributes[INK_BOX_MATCH] = A_BOLD | A_UNDERLINE;
	const char *no_colour = getenv("NO_COLOR");
	screen.has_colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
			    COLOR_PAIRS > INK_COUNT && use_default_colors() == OK;
	if (screen.has_colour)
		choose_colours();
}

/* Standard input may be the recording, or belong to a command. */
static struct error *open_streams(int output_fd)
{
	screen.output_fd = fcntl(output_fd, F_DUPFD_CLOEXEC, 0);
	screen.output = fdopen(screen.output_fd, "w");
	if (!screen.output || tcgetattr(screen.output_fd, &screen.modes) < 0)
		return error_system(errno, "cannot use the terminal");
	bool is_readable = (fcntl(screen.output_fd, F_GETFL) & O_ACCMODE) == O_RDWR;
	screen.input = is_readable ? fdopen(fcntl(output_fd, F_DUPFD_CLOEXEC, 0), "r") :
				     fopen("/dev/tty", "re");
	return screen.input ? NULL : error_system(errno, "cannot read the keyboard");
}

static struct error *start_curses(int output_fd)
{
	TRY(open_streams(output_fd));
	setlocale(LC_CTYPE, "");
	screen.is_unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
	/* newterm() leaks when it fails, so the name is tried first. */
	bool is_usable = setupterm(NULL, screen.output_fd, &(int){ 0 }) == OK;
	if (is_usable) {
		is_usable = tigetstr("cup");
		del_curterm(cur_term);
	}
	replace_handlers(SIG_DFL, restore_and_die);
	screen.curses = is_usable ? newterm(NULL, screen.output, screen.input) : NULL;
	if (!screen.curses)
		return error_new("the terminal '%s' is unknown, or cannot move its cursor",
				 getenv("TERM") ? getenv("TERM") : "");
	return NULL;
}

/* Over ssh and in tmux, TERM often names a terminal whose keys are not quite the real one's. */
static void define_common_keys(void)
{
	static const struct {
		const char *sequence;
		int key;
	} keys[] = {
		{ "\033[A", KEY_UP },	 { "\033[B", KEY_DOWN },   { "\033[C", KEY_RIGHT },
		{ "\033[D", KEY_LEFT },	 { "\033[H", KEY_HOME },   { "\033OH", KEY_HOME },
		{ "\033[1~", KEY_HOME }, { "\033[F", KEY_END },	   { "\033OF", KEY_END },
		{ "\033[4~", KEY_END },	 { "\033[5~", KEY_PPAGE }, { "\033[6~", KEY_NPAGE },
		{ "\033[Z", KEY_BTAB },
	};
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!key_defined(keys[i].sequence))
			define_key(keys[i].sequence, keys[i].key);
}

struct error *screen_open(int output_fd)
{
	struct error *error = start_curses(output_fd);
	if (error) {
		screen_close();
		return error_hint(error, "set TERM to a known name such as xterm, or use --stdio");
	}
	atexit(screen_close);
	prepare_leaving();
	choose_inks();
	cbreak();
	noecho();
	keypad(stdscr, true);
	define_common_keys();
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return NULL;
}

void screen_close(void)
{
	if (screen.curses) {
		endwin();
		delscreen(screen.curses);
	}
	replace_handlers(restore_and_die, SIG_DFL);
	if (screen.input)
		fclose(screen.input);
	if (screen.output)
		fclose(screen.output);
	memset(&screen, 0, sizeof screen);
}

int screen_width(void)
{
	return getmaxx(stdscr);
}

int screen_height(void)
{
	return getmaxy(stdscr);
}

bool screen_has_colour(void)
{
	return screen.has_colour;
}

static int special_key(wint_t code)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_ENTER, PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ KEY_F(1), '?' },
	};
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if ((wint_t)keys[i][0] == code)
			return keys[i][1];
	return SCREEN_CHANGED;
}

/* After an Escape: the rest of an unknown key's sequence must not pass for typed letters. */
static bool skip_sequence(void)
{
	timeout(0);
	int next = getch();
	if (next != '[' && next != 'O') {
		if (next != ERR)
			ungetch(next);
		return false;
	}
	do
		next = getch();
	while (next != ERR && next < '@');
	return true;
}

int screen_read_key(int milliseconds)
{
	timeout(milliseconds);
	wint_t code;
	int kind = get_wch(&code);
	if (kind == ERR) {
		struct pollfd state = { fileno(screen.input) };
		return poll(&state, 1, 0) > 0 ? SCREEN_GONE : NO_KEY;
	}
	if (kind == KEY_CODE_YES)
		return special_key(code);
	if (code == PRESS_ESCAPE && skip_sequence())
		return SCREEN_CHANGED;
	if (code == CONTROL('L')) {
		clearok(curscr, true);
		return SCREEN_CHANGED;
	}
	return code == '\r' ? PRESS_ENTER : code == '\b' ? PRESS_BACKSPACE : (int)code;
}

void screen_erase(void)
{
	erase();
}

void screen_show(void)
{
	refresh();
}

const char *screen_glyph(enum glyph glyph)
{
	static const char *const glyphs[][2] = {
		[GLYPH_CLOSED] = { "+", "+" },	     [GLYPH_OPEN] = { "-", "-" },
		[GLYPH_ELLIPSIS] = { "~", "…" },     [GLYPH_VERTICAL] = { "|", "│" },
		[GLYPH_HORIZONTAL] = { "-", "─" },   [GLYPH_TOP_LEFT] = { "+", "┌" },
		[GLYPH_TOP_RIGHT] = { "+", "┐" },    [GLYPH_BOTTOM_LEFT] = { "+", "└" },
		[GLYPH_BOTTOM_RIGHT] = { "+", "┘" }, [GLYPH_UP] = { "^", "↑" },
		[GLYPH_DOWN] = { "v", "↓" },	     [GLYPH_LEFT] = { "<", "←" },
		[GLYPH_RIGHT] = { ">", "→" },
	};
	return glyphs[glyph][screen.is_unicode];
}

/* Moves past one character. Those of no width could hide or reorder what follows. */
static wchar_t take_character(const char **text, int *width)
{
	u32 code = 0;
	size_t length = utf8_decode(*text, &code);
	*text += MAX(length, 1);
	*width = !length || (code > '~' && !screen.is_unicode) ? 0 : wcwidth((wchar_t)code);
	if (*width > 0)
		return (wchar_t)code;
	*width = 1;
	return '?';
}

int screen_text_width(const char *text)
{
	int total = 0;
	for (int width; *text; total += width)
		take_character(&text, &width);
	return total;
}

struct pen pen_at_row(int row)
{
	return (struct pen){ row, 0, screen_width() };
}

void pen_text(struct pen *pen, unsigned ink, const char *text)
{
	ink = pen->is_selected ? INK_SELECTED : ink;
	if (move(pen->row, pen->column) == ERR)
		return;
	attr_set(screen.attributes[ink], screen.pairs[ink], NULL);
	for (int width; *text; pen->column += width) {
		wchar_t character = take_character(&text, &width);
		if (pen->column + width > pen->end)
			break;
		addnwstr(&character, 1);
	}
}

void pen_format(struct pen *pen, unsigned ink, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	pen_text(pen, ink, text);
}

void pen_pad(struct pen *pen, unsigned ink, int column)
{
	pen_format(pen, ink, "%*s", MAX(MIN(column, pen->end) - pen->column, 0), "");
}

bool pen_fit(struct pen *pen, unsigned ink, const char *text, int width)
{
	struct pen part = *pen;
	int end = MIN(pen->column + width, pen->end);
	int whole = screen_text_width(text);
	bool fits = pen->column + whole <= end;
	if (!fits) {
		/* Qualified names differ most at their ends. */
		part.end = pen->column + (end - pen->column) / 3;
		pen_text(&part, ink, text);
		part.end = end;
		pen_text(&part, ink, screen_glyph(GLYPH_ELLIPSIS));
		for (int used; *text && part.column + whole > end; whole -= used)
			take_character(&text, &used);
	}
	pen_text(&part, ink, text);
	pen_pad(&part, ink, end);
	pen->column = part.column;
	return fits;
}
