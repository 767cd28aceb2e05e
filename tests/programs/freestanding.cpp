// A small program that needs no C library, whose ELF file is a seed for the fuzz targets.
namespace shapes
{
extern "C" int outside(int);

template <int side> struct Square {
	static inline __attribute__((always_inline)) int area(int scale)
	{
		return outside(scale) * side;
	}
};

__attribute__((noinline)) int aligned(int count)
{
	alignas(64) volatile char room[64];
	volatile char *more = static_cast<char *>(__builtin_alloca(count));
	room[0] = more[0] = 1;
	return outside(room[0]) + 1;
}
} // namespace shapes

extern "C" int entry(int count)
{
	if (__builtin_expect(count > 9, 0))
		return shapes::aligned(count) + 1;
	return shapes::Square<3>::area(count) + shapes::Square<4>::area(count);
}
