// Inlined functions with every kind of scope, some of which have no mangled name.
#include "work.h"

#define INLINE inline __attribute__((always_inline))

volatile int sink;

namespace shop
{
template <typename Item> struct Basket {
	INLINE void add(Item item, const char *)
	{
		sink = item;
	}
};

static INLINE void weigh(int value)
{
	sink = value + 1;
}

namespace
{
struct Till {
	INLINE void ring(int value);
};

void Till::ring(int value)
{
	sink = value + 2;
}
} // namespace

FRAME int checkout(int value, double)
{
	Basket<long>().add(value, "");
	weigh(value);
	Till().ring(value);
	auto discount = [value]() __attribute__((always_inline))
	{
		sink = value + 3;
	};
	discount();
	return sink;
}
} // namespace shop

int main(int argc, char **)
{
	struct Local {
		static FRAME void nested(int value)
		{
			shop::weigh(value);
		}
	};
	Local::nested(argc);
	return shop::checkout(argc, 1);
}
