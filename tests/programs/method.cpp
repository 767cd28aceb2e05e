/* Time in one function that has a mangled name. */
#include "work.h"

namespace shapes
{
struct Circle {
	static FRAME void area(long milliseconds);
};

void Circle::area(long milliseconds)
{
	work_ms(milliseconds);
}
} // namespace shapes

int main()
{
	shapes::Circle::area(60);
}
