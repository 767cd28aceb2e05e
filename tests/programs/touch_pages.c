/* Faults on the pages of a variable that lies in the program's file. */
#define PAGE 4096

_Alignas(PAGE) volatile char pages[16 * PAGE] = { 1 };

int main(void)
{
	for (unsigned at = 0; at < sizeof pages; at += PAGE)
		pages[at]++;
	return 0;
}
