use std::collections::BTreeMap;

#[inline(never)]
fn named<T: ?Sized>() -> &'static str {
    std::any::type_name::<T>()
}

#[inline(never)]
fn constants<const N: usize, const I: i8, const B: bool, const C: char>() -> usize {
    N
}

#[inline(never)]
fn größe(x: usize) -> usize {
    x + 1
}

fn main() {
    black_box(named::<(u8,)>());
    black_box(named::<([u16; 3], &mut [f32], *const (), *mut str)>());
    black_box(named::<for<'a> unsafe extern "C" fn(&'a u8, &'a i128) -> &'a u8>());
    black_box(named::<dyn Iterator<Item = u64> + Send>());
    black_box(named::<dyn for<'a> Fn(&'a str) -> bool>());
    black_box(constants::<3, -4, true, 'x'>());
    let table: BTreeMap<_, _> = (0..black_box(9)).map(|n| (n.to_string(), größe(n))).collect();
    println!("{table:?}");
}

// Rust has this only from 1.66, and Debian 12's is older.
#[inline(never)]
fn black_box<T>(value: T) -> T {
    value
}
