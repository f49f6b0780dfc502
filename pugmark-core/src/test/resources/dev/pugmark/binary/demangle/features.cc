// Each part makes the compilers mangle one more corner of the language.
#include <algorithm>
#include <functional>
#include <future>
#include <map>
#include <sstream>
#include <tuple>
#include <variant>

struct Base { virtual Base *self(); virtual ~Base(); int field; int method(int) const &; };
struct Other { virtual void other(); };
struct Derived : Other, virtual Base {
    Derived *self() override { return this; }
    template <typename T> operator T *() const { return nullptr; }
    auto operator<=>(int) const { return 0; }
};
struct Last : Derived {} last;
struct Pair { int a, b; };
auto [left, right] = Pair{1, 2};
thread_local std::string perThread;
long double operator""_km(long double x) { return x; }

typedef float Vector __attribute__((vector_size(16)));
void declarators(int (*)[3][4], void (*(*)(int))(char), int Base::*, int (Base::*)(int) const &, const char (&)[5],
                 void (*)() noexcept, Vector, _Complex double, char *const volatile *, void (*(&)[2])(), ...) {}

template <typename T> int (*returnsArray(T))[2] { return nullptr; }
template <typename T> void (*returnsFunction(const T &))(T *) { return nullptr; }
template <typename... T> auto folds(T... t) -> decltype((t + ...) + (... * t) + (1 - ... - t)) { return 0; }
template <typename... T> auto counts(T &&...) -> char (*)[sizeof...(T)] { return nullptr; }
template <typename T> auto operators(T a, T b) -> decltype(a > b ? -a++ : --b << sizeof(T), (&a)[0]) { return sizeof a ? *new T : *new T; }
template <typename T> auto casts(T a) -> decltype(static_cast<long>(a) + (char)a + T{a} + T()) { return 0; }
template <typename T> auto members(T *t) -> decltype(t->field + (*t).method(1), new T, delete t) {}
template <auto V> void value() {}

int use() {
    static std::string guarded = perThread;
    char *text = last;
    returnsArray(1), returnsFunction("abc"), folds(1, 2L), counts(1, text), counts(1), operators(1, 2), casts(1);
    members<Base>(nullptr), value<'a'>(), value<-3L>(), value<true>(), value<nullptr>(), value<&Base::method>();
    value<&use>(), value<Pair{1, 2}>(), value<std::launch::async>();
    std::map<std::string, std::variant<int, std::tuple<long, std::function<void()>>>> table{{"a", 1}};
    std::vector<int> numbers{3, 2};
    std::sort(numbers.begin(), numbers.end(), [](const auto &a, auto &&b) { return a < b; });
    std::visit([](auto &&...) {}, table["a"]);
    return std::async([]<typename T>(T x) { return x; }, 1).get() + (last <=> 1);
}
