// See planted.c.
use std::cmp::Ordering;

extern "C" { fn clock() -> i64; }

/// Keeps the compiler from removing a call, or making it a jump.
fn kept(x: i64) -> i64 { unsafe { std::ptr::read_volatile(&x) } }

#[inline(never)] fn p_inner(x: i64) -> i64 { x.wrapping_mul(31).wrapping_add(7) }
#[inline(never)] fn p_middle(x: i64) -> i64 { p_inner(x) ^ p_inner(x >> 3) }
#[inline(never)] fn p_outer(x: i64) -> i64 { (0..100_000).fold(x, |x, _| x.wrapping_add(p_middle(x))) }
#[inline(never)] fn p_spin(x: i64) -> i64 { (0..300_000).fold(x, |x, _| x.wrapping_mul(31).wrapping_add(x >> 7)) }
#[inline(never)] fn p_deep(depth: i32, x: i64) -> i64 { kept(if depth == 1 { p_spin(x) } else { p_deep(depth - 1, x) }) }
#[inline(never)] fn p_compare(a: &String, b: &String) -> Ordering { a.cmp(b) }
#[inline(never)] fn p_sort() -> i64 {
    let mut words: Vec<String> = (0..2000).map(|i| (i * 7919 % 5003).to_string()).collect();
    words.sort_by(p_compare);
    words[9].len() as i64
}
#[inline(never)] fn p_work(seconds: i64) -> i64 {
    let mut x = 1i64;
    while unsafe { clock() } < seconds * 1_000_000 {
        x = x.wrapping_add(p_outer(x) ^ p_deep(20, x) ^ p_sort());
    }
    x
}
fn main() { kept(p_work(std::env::args().nth(1).unwrap().parse().unwrap())); }
