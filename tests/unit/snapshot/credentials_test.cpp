#include "secrets/credentials.h"

#include <gtest/gtest.h>

namespace whygpu {
namespace {

TEST(Credentials, AreHiddenInEveryFormOfAddress) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"from https://ann:pw@corp.example/x failed", "from https://LOGIN@corp.example/x failed"},
      {"https://ann:p@ss@corp.example/x", "https://LOGIN@corp.example/x"},
      {"https://ann:pa/ss@corp.example/x", "https://LOGIN@corp.example/x"},
      {"https://ann.lee:12/s?s#@corp/x", "https://LOGIN@corp/x"},
      {"https://ann:two words@corp.example/x", "https://LOGIN@corp.example/x"},
      {"https://ann:cut-sho", "https://LOGIN"},
      {"https://ann:\xff\xfe@corp.example", "https://LOGIN@corp.example"},
      {"https://ghp_abc@github.com/a/b", "https://LOGIN@github.com/a/b"},
      {"https://ab/cd+e==@corp.example/", "https://LOGIN@corp.example/"},
      {"git+ssh://ann:pw@github.com/a/b.git@v1.2", "git+ssh://LOGIN@github.com/a/b.git@v1.2"},
      {"--dump=s3://key:pw@bucket/x,gs://k:p@b", "--dump=s3://LOGIN@bucket/x,gs://LOGIN@b"},
      {R"("https:\/\/ann:pw@corp.example\/x")", R"("https:\/\/LOGIN@corp.example\/x")"},
      {"to https%3A%2F%2Fann%3Apw%40corp.example", "to https%3A%2F%2FLOGIN%40corp.example"},
      {"proxy=ann:p@w@proxy:3128 next", "proxy=LOGIN@proxy:3128 next"},
      {"(https://corp.example/x.whl?X-Sig=a/b%3D&e=1).", "(https://corp.example/x.whl?TOKEN)."},
      {"/env/https:/ann:pw@corp.example/x?TOKEN/lib", "/env/https:/LOGIN@corp.example/x?TOKEN/lib"},
      {"'https://corp.example/?abc'", "'https://corp.example/?TOKEN'"},
      {"with url: /t/ab-12/x?key=abc (Caused", "with url: /t/TOKEN/x?TOKEN (Caused"},
      {"https://corp.example/#access_token=abc", "https://corp.example/#access_token=TOKEN"},
      {"https://conda.anaconda.org/t/ab-12/main", "https://conda.anaconda.org/t/TOKEN/main"},
      {"https://dl.example/aB3dE6gH9jK2mN5p/simple", "https://dl.example/TOKEN/simple"},
      {"https://api.example/bot1234:aB3dE6gH9jK2mN5pq-_x/send", "https://api.example/TOKEN/send"},
      {"/a:https://h.example/t/x?k=v:/t/lib:http://h/t/y",
       "/a:https://h.example/t/TOKEN?TOKEN:/t/lib:http://h/t/TOKEN"},
  };
  for (const auto& [text, hidden] : cases) {
    EXPECT_EQ(without_credentials(text), hidden);
    EXPECT_EQ(without_credentials(hidden), hidden);
  }
}

TEST(Credentials, OtherTextIsLeftAlone) {
  for (const std::string text : {
           "",
           "pip install torch==2.4.1+cu121 --index-url https://download.pytorch.org/whl/cu121",
           "git+https://github.com/NVIDIA/DeepLearningExamples@main",
           "x @ https://corp.example:8443/x.whl#sha256=0123456789abcdef0123456789abcdef",
           "http://localhost:8888, ask ann@corp.example",
           "/data/what?a=b/lib",
           "http://[::1]:8888/",
           "file:///data/ann@corp.example/t/x",
           "https://discuss.pytorch.org/t/no-gpu/123",
           "LD_LIBRARY_PATH=/usr/lib:/data/ann@corp.example/t/lib",
           R"(\\?\C:\t\x;C:\ann@corp.example)",
           "symbol:cublasCreate@libcublas.so.12 Is it there?",
       }) {
    EXPECT_EQ(without_credentials(text), text);
  }
}

TEST(Credentials, ThoseThatATextNamesAreHidden) {
  EXPECT_EQ(without_named_secrets("HF_TOKEN=abcdefg x --api-key a/b+cdef {'password': 'abcdefg'} Bearer abcdefg"),
            "HF_TOKEN=TOKEN x --api-key TOKEN {'password': 'TOKEN'} Bearer TOKEN");
  EXPECT_EQ(without_named_secrets("not hf_" + std::string(34, 'a') + "."), "not TOKEN.");
  EXPECT_EQ(without_named_secrets("['x', '--api-key', 'abcdefg', '-u', 'ann:pw'] curl -u ann:pw x"),
            "['x', '--api-key', 'TOKEN', '-u', 'LOGIN'] curl -u LOGIN x");
  const std::string key(24, 'a');
  EXPECT_EQ(without_named_secrets("API key provided: abcdefg or sk-proj-" + key + " or x login " + key),
            "API key provided: TOKEN or TOKEN or x login TOKEN");
  const std::string harmless =
      "docker run -u 1000:1000 login failed max_tokens=1000000 /data/token=abcdefg/lib hf_transfer";
  EXPECT_EQ(without_named_secrets(harmless), harmless);
}

}  // namespace
}  // namespace whygpu
