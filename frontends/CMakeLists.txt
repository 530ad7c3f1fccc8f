lpcheck_component(frontends/io PUBLIC lpcheck_support PRIVATE Boost::headers Iconv::Iconv PkgConfig::ISAL ZLIB::ZLIB)
lpcheck_component(frontends/formats PUBLIC lpcheck_io lpcheck_trace lpcheck_metrics lpcheck_monitor lpcheck_grammar
                         lpcheck_proof lpcheck_env
                  PRIVATE nlohmann_json::nlohmann_json onnx_proto PkgConfig::LIBZIP
                          tomlplusplus::tomlplusplus ZLIB::ZLIB)
set(readers frontends/formats/traces/python)
lpcheck_embed(lpcheck_formats python_scripts.hpp frontends/formats/python/serve.py frontends/formats/python/simulate.py
              ${readers}/hdf5_log.py ${readers}/parquet_log.py ${readers}/bag_log.py)
lpcheck_embed(lpcheck_formats monitor_template.hpp frontends/formats/export/monitor.c.in)
lpcheck_component(frontends/binding COLD PUBLIC lpcheck_formats lpcheck_solver_check lpcheck_solver_verify lpcheck_comparison
                  lpcheck_learning
                  PRIVATE nlohmann_json::nlohmann_json)
lpcheck_component(frontends/workflows COLD PUBLIC lpcheck_binding lpcheck_solver_monitor lpcheck_solver_repair
                  PRIVATE nlohmann_json::nlohmann_json)
lpcheck_component(frontends/report COLD PUBLIC lpcheck_workflows nlohmann_json::nlohmann_json)
lpcheck_embed(lpcheck_report page_assets.hpp frontends/report/assets/report.css frontends/report/assets/elements.js
              frontends/report/assets/plots.js)
lpcheck_embed(lpcheck_report report_script.hpp frontends/report/page/page.js frontends/report/page/neurons.js
              frontends/report/page/conflicts.js)
lpcheck_embed(lpcheck_report verify_script.hpp frontends/report/verify/requirements.js
              frontends/report/verify/trajectories.js frontends/report/verify/scenarios.js)
lpcheck_component(frontends/commands COLD PUBLIC lpcheck_report)
lpcheck_embed(lpcheck_commands monitor_script.hpp frontends/commands/monitor/timeline.js)
lpcheck_embed(lpcheck_commands ci_recipes.hpp frontends/commands/init/github.yml frontends/commands/init/gitlab.yml)
add_custom_command(TARGET lpcheck_commands PRE_LINK
                   COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/CommandsApart.cmake)
lpcheck_component(frontends/cli COLD PUBLIC lpcheck_commands PRIVATE CLI11::CLI11 PkgConfig::GMP)
target_compile_definitions(lpcheck_binding PUBLIC LPCHECK_VERSION="${PROJECT_VERSION}")
lpcheck_component(frontends/cpp COLD OBJECTS PUBLIC lpcheck_commands)
target_include_directories(lpcheck_cpp PUBLIC cpp/include)

add_executable(lpcheck main.cpp)
target_link_libraries(lpcheck PRIVATE lpcheck_cli lpcheck_warnings)

if(LPCHECK_PYTHON_MODULE)
  add_subdirectory(python)
endif()
