#include "frontends/io/decoding.hpp"

#include <gmock/gmock.h>
#include <zlib.h>

#include "lib/support/error.hpp"

namespace lpcheck::test {
namespace {

using namespace std::string_literals;

/// The gzip form of the lines, in pieces that each end a line: as members of their own, or flushed within one member.
std::vector<std::string> gzip_pieces(const std::vector<std::string>& lines, int flush = Z_FINISH) {
  z_stream state{};
  deflateInit2(&state, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::vector<std::string> pieces;
  for (std::string line : lines) {
    std::string& piece = pieces.emplace_back(line.size() + 100, 0);
    state.next_in = reinterpret_cast<Bytef*>(line.data());
    state.avail_in = static_cast<uInt>(line.size());
    state.next_out = reinterpret_cast<Bytef*>(piece.data());
    state.avail_out = static_cast<uInt>(piece.size());
    if (deflate(&state, flush) == Z_STREAM_END) deflateReset(&state);
    piece.resize(piece.size() - state.avail_out);
  }
  deflateEnd(&state);
  return pieces;
}

std::string decode(const std::string& bytes, std::size_t bytes_per_read = 1 << 16) {
  const ByteStream whole = prepend(bytes, [](std::span<char>) { return std::size_t{0}; });
  const auto source = [=](std::span<char> to) { return whole(to.first(std::min(to.size(), bytes_per_read))); };
  return read_all(as_text(source, "t"), 1 << 20, "t");
}

auto is_refused(const char* cause) { return testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)); }

TEST(Decoding, ReadsEachEncodingHoweverItIsCut) {
  const std::string text = "a,θ😀\n";
  const std::string little = "a\0,\0\xB8\x03\x3D\xD8\x00\xDE\n\0"s;
  const std::string big = "\0a\0,\x03\xB8\xD8\x3D\xDE\x00\0\n"s;
  for (const std::string& bytes : {text, "\xEF\xBB\xBF" + text, "\xFF\xFE" + little, "\xFE\xFF" + big}) {
    for (const std::size_t bytes_per_read : {1U, 3U, 100U}) {
      EXPECT_EQ(decode(bytes, bytes_per_read), text);
      EXPECT_EQ(decode(gzip_pieces({bytes})[0], bytes_per_read), text);
    }
  }
  for (const std::string& other : {"a,\xB5\xE9\n"s, little}) EXPECT_EQ(decode(other), other);
}

TEST(Decoding, RefusesBrokenUtf16) {
  EXPECT_THAT([] { decode("\xFF\xFE"s + "a\0b\0c"s); }, is_refused("middle of a character"));
  EXPECT_THAT([] { decode("\xFF\xFE"s + "a\0b\0\x3D\xD8"s); }, is_refused("middle of a character"));
  EXPECT_THAT([] { decode("\xFF\xFE"s + "a\0b\0\x3D\xD8z\0"s); }, is_refused("corrupt"));
}

TEST(Decoding, GzipIsWholeOnlyAtTheEndOfAMember) {
  // The second length fills the decompressor's buffer exactly.
  for (const std::size_t length : {10U, 1U << 16U}) {
    const std::string text(length, 'x');
    const std::string member = gzip_pieces({text})[0];
    const std::string two = member + member;
    EXPECT_EQ(decode(member), text);
    EXPECT_EQ(decode(two), text + text);
    for (std::size_t cut = 2; cut < two.size(); ++cut) {
      if (cut == member.size()) continue;
      EXPECT_THAT([&] { decode(two.substr(0, cut)); }, is_refused("truncated")) << cut;
    }
    std::string wrong_checksum = member;
    ++wrong_checksum[member.size() - 8];
    EXPECT_THAT([&] { decode(wrong_checksum); }, is_refused("corrupt"));
    EXPECT_THAT([&] { decode(member + "junk"); }, is_refused("corrupt"));
  }
}

TEST(Decoding, GivesEachLineOfAPipeBeforeWaitingForTheNext) {
  const std::vector<std::string> lines{"a,b\n", "1,2\n"};
  const std::vector<std::string> wide{"\xFF\xFE"s + "a\0,\0b\0\n\0"s, "1\0,\0"s + "2\0\n\0"s};
  for (const auto& pieces : {lines, wide, gzip_pieces(lines), gzip_pieces(lines, Z_SYNC_FLUSH), gzip_pieces(wide)}) {
    std::size_t reads = 0;
    const ByteStream text =
        as_text([&](std::span<char> to) { return pieces.at(reads++).copy(to.data(), to.size()); }, "t");
    for (std::size_t n = 0; n < lines.size(); ++n) {
      std::string line;
      read_up_to(text, line, lines[n].size());
      EXPECT_EQ(line, lines[n]);
      EXPECT_EQ(reads, n + 1);
    }
  }
}

}  // namespace
}  // namespace lpcheck::test
