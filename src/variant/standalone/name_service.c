/* glibc looks users and hosts up through shared libraries. These read the files themselves. */
#include <arpa/inet.h>
#include <netdb.h>
#include <pwd.h>
#include <stdio.h>

#include "base/text.h"
#include "variant/replace.h"

REPLACE(getpwnam);
struct passwd *replacement_getpwnam(const char *name)
{
	static struct passwd root = { .pw_name = "root", .pw_dir = "/root" };
	struct passwd *entry = NULL;
	FILE *file = fopen("/etc/passwd", "re");
	if (file) {
		while ((entry = fgetpwent(file)) && !text_equal(entry->pw_name, name))
			;
		fclose(file);
	}
	return !entry && text_equal(name, root.pw_name) ? &root : entry;
}

/* glibc's glob() has these for GLOB_TILDE, which sear does not use. */
REPLACE_BY_NULL(__getlogin_r);
REPLACE_BY_NULL(__getpwnam_r);

struct place {
	struct addrinfo info;
	union {
		struct sockaddr_in four;
		struct sockaddr_in6 six;
	};
};

static bool parse_address(const char *text, struct place *place)
{
	if (inet_pton(AF_INET, text, &place->four.sin_addr) == 1) {
		place->info.ai_family = place->four.sin_family = AF_INET;
		place->info.ai_addrlen = sizeof place->four;
	} else if (inet_pton(AF_INET6, text, &place->six.sin6_addr) == 1) {
		place->info.ai_family = place->six.sin6_family = AF_INET6;
		place->info.ai_addrlen = sizeof place->six;
	}
	return place->info.ai_addrlen;
}

static bool parse_hosts_line(char *line, const char *host, struct place *place)
{
	static const char spaces[] = " \t\r\n";
	*strchrnul(line, '#') = '\0';
	char *rest;
	const char *address = strtok_r(line, spaces, &rest);
	for (const char *name; address && (name = strtok_r(NULL, spaces, &rest));)
		if (strcasecmp(name, host) == 0)
			return parse_address(address, place);
	return false;
}

static bool find_host(const char *host, struct place *place)
{
	FILE *file = fopen("/etc/hosts", "re");
	AUTO_FREE char *line = NULL;
	bool is_found = false;
	for (size_t room = 0; file && !is_found && getline(&line, &room, file) > 0;)
		is_found = parse_hosts_line(line, host, place);
	if (file)
		fclose(file);
	return is_found ||
	       (strcasecmp(host, "localhost") == 0 && parse_address("127.0.0.1", place));
}

/* One address, for a host that is given and a port that is a number. */
REPLACE(getaddrinfo);
int replacement_getaddrinfo(const char *host, const char *port, const struct addrinfo *wanted,
			    struct addrinfo **found)
{
	struct place place = { .info.ai_socktype = wanted ? wanted->ai_socktype : 0 };
	u64 number = 0;
	if (port && (!parse_unsigned(port, &number) || number > UINT16_MAX))
		return EAI_SERVICE;
	if (!host || !(parse_address(host, &place) || find_host(host, &place)))
		return EAI_NONAME;
	*(place.info.ai_family == AF_INET ? &place.four.sin_port : &place.six.sin6_port) =
		htons(number);
	struct place *kept = duplicate(&place, sizeof place);
	kept->info.ai_addr = (struct sockaddr *)&kept->four;
	*found = &kept->info;
	return 0;
}

REPLACE(freeaddrinfo);
void replacement_freeaddrinfo(struct addrinfo *found)
{
	free(found);
}

/* Always in numbers. */
REPLACE(getnameinfo);
int replacement_getnameinfo(const struct sockaddr *address, socklen_t size, char *host,
			    socklen_t host_size, char *port, socklen_t port_size, int flags)
{
	struct place place = { 0 };
	memcpy(&place.six, address, MIN(size, sizeof place.six));
	bool is_four = address->sa_family == AF_INET;
	const void *number = is_four ? (void *)&place.four.sin_addr : (void *)&place.six.sin6_addr;
	if (!inet_ntop(address->sa_family, number, host, host_size))
		return EAI_SYSTEM;
	snprintf(port, port_size, "%u", ntohs(is_four ? place.four.sin_port : place.six.sin6_port));
	return 0;
}
