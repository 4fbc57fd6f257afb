#include "agent/explain/stack_reader.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "agent/explain/function_names.h"
#include "base/text.h"

namespace bench {
namespace {

TEST(FunctionNames, AreTheSameInAnyBuild) {
  for (const auto& [symbol, name] : std::map<std::string, std::string>{
           {"app::run::h0123456789abcdef", "app::run"},
           {"app::run::{{closure}}::{{closure}}", "app::run"},
           {"app::run::<u8, fn(u8) -> u8>::{closure#0}", "app::run"},
           {"<app::Page<Vec<T>> as app::Decode>::decode", "app::Page::decode"},
           {"<app::Page<u8>>::new", "app::Page::new"},
           {"<&mut app::Page as core::fmt::Debug>::fmt", "app::Page::fmt"},
           {"<T as app::Decode>::decode", "app::Decode::decode"},
           {"app::io::<impl app::Read for [u8]>::read", "app::io::read"},
           {"(anonymous namespace)::Parser<int>::Next", "Parser::Next"},
           {"Row::operator<", "Row::operator<"},
           {"checksum.constprop.0.isra.0", "checksum"},
           {"main.(*Server).Run", "main.(*Server).Run"}}) {
    EXPECT_EQ(NativeFrame(symbol).name, name);
    EXPECT_FALSE(NativeFrame(symbol).is_standard) << symbol;
  }
  EXPECT_TRUE(NativeFrame("<alloc::vec::Vec<app::Row> as core::clone::Clone>::clone").is_standard);
  for (const char* symbol :
       {"<[u8]>::to_vec", "parking_lot::raw_mutex::RawMutex::unlock_slow",
        "<tracing::instrument::Instrumented<T> as core::future::Future>::poll"})
    EXPECT_TRUE(NativeFrame(symbol).is_standard) << symbol;
  EXPECT_EQ(PythonFrame("load.<locals>.<listcomp>", "/x/site-packages/a/b.py"),
            (StackFrame{"load", "a/b.py"}));
  EXPECT_TRUE(PythonFrame("dumps", "/usr/lib/python3.11/json/__init__.py").is_standard);
}

std::vector<std::string> ReadAsFolded(const std::string& output, const std::string& timeline) {
  StackReader reader(
      {[&](auto& /*thread*/) { return timeline; }, {"/bench/out"}, "/bench/adapter"});
  for (const std::string& line : Split(output, '\n')) reader.Take(line);
  std::vector<std::string> stacks;
  for (const auto& stack : std::move(reader).Finish().stacks) {
    std::vector<std::string> names;
    names.reserve(stack.size());
    for (const StackFrame& frame : stack) names.push_back(frame.name);
    stacks.push_back(Join(names, ";"));
  }
  return stacks;
}

TEST(StackReader, PutsNativeFramesUnderThePythonFramesOfThatMoment) {
  const std::string timeline =
      "1000000100 0\tserve\t/bench/adapter/a.py\tbench\t/w.py\tload\t/bench/out/t.py\tRaw.load\n"
      "1000000200 2\tsorted\n";
  EXPECT_THAT(ReadAsFolded("python3 40 0.5: PERF_RECORD_COMM: py-7:40/40\n"
                           "py-7 40 1.000000050:\n"
                           "\t a1 core::parse::h0123456789abcdef (/bench/out/x.so)\n"
                           "\t a2 _PyEval_EvalFrameDefault (/usr/bin/python3.11)\n"
                           "\t a3 __libc_start_main (/usr/lib/libc.so.6)\n"
                           "tokio worker 40 1.000000060:\n"
                           "\t a4 [unknown] (/bench/out/x.so)\n"
                           "py-7 40 1.000000150:\n"
                           "\t a5 [unknown] (/usr/bin/python3.11)\n",
                           timeline),
              testing::ElementsAre("bench;load;Raw.load;core::parse", "bench;load;Raw.load;[x.so]",
                                   "bench"));
}

TEST(StackReader, GivesPrintableNamesWhateverItReads) {
  const auto text =
      rc::gen::container<std::string>(rc::gen::elementOf(std::string("<>()-: \t\nas1{.\x1b\xff")));
  EXPECT_TRUE(rc::check([&] {
    const std::string output = "py-1 1 0.000000001:\n\t a " + *text + " (/" + *text + ")\n" + *text;
    for (const std::string& stack : ReadAsFolded(output, *text))
      RC_ASSERT(PrintableLine(stack) == stack);
  }));
}

}  // namespace
}  // namespace bench
