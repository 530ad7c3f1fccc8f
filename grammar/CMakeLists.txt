lpcheck_component(grammar PUBLIC lpcheck_logic lpcheck_policy
                  PRIVATE Boost::headers nlohmann_json::nlohmann_json ZLIB::ZLIB)
lpcheck_schemas(lpcheck_grammar grammar/program.proto grammar/policy.proto)
