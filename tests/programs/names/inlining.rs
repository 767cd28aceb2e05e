// Spins in a generic function that is inlined into a method.
mod engine {
    pub struct Wheel(pub u64);

    #[inline(always)]
    fn step<T: Into<u64>>(value: T) -> u64 {
        unsafe { std::ptr::read_volatile(&value.into()) }.wrapping_mul(2654435761) | 1
    }

    impl Wheel {
        #[inline(never)]
        pub fn turn(&mut self, count: u64) {
            for _ in 0..count {
                self.0 = step(self.0);
            }
        }
    }
}

fn main() {
    let mut wheel = engine::Wheel(1);
    wheel.turn(50_000_000 * std::env::args().count() as u64);
    println!("{}", wheel.0);
}
