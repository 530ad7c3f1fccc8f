lpcheck_component(frontends/io PUBLIC lpcheck_support PRIVATE Boost::headers Iconv::Iconv protobuf::libprotobuf ZLIB::ZLIB)
lpcheck_component(frontends/formats PUBLIC lpcheck_io lpcheck_trace lpcheck_metrics lpcheck_grammar lpcheck_proof
                  PRIVATE nlohmann_json::nlohmann_json onnx_proto PkgConfig::LIBZIP
                          tomlplusplus::tomlplusplus ZLIB::ZLIB)
set(readers frontends/formats/traces/python)
lpcheck_embed(lpcheck_formats log_readers.hpp ${readers}/serve.py ${readers}/hdf5_log.py ${readers}/parquet_log.py
              ${readers}/bag_log.py)
lpcheck_component(frontends/inputs COLD PUBLIC lpcheck_formats lpcheck_solver_check lpcheck_solver_verify lpcheck_comparison
                  PRIVATE nlohmann_json::nlohmann_json)
lpcheck_component(frontends/workflows COLD PUBLIC lpcheck_inputs lpcheck_solver_monitor lpcheck_solver_repair
                  PRIVATE nlohmann_json::nlohmann_json)
lpcheck_component(frontends/render COLD PUBLIC lpcheck_workflows nlohmann_json::nlohmann_json)
lpcheck_embed(lpcheck_render page_assets.hpp frontends/render/assets/report.css frontends/render/assets/plots.js)
lpcheck_component(frontends/jobs COLD PUBLIC lpcheck_render)
lpcheck_embed(lpcheck_render report_script.hpp frontends/render/page/page.js frontends/render/page/neurons.js)
lpcheck_embed(lpcheck_jobs monitor_script.hpp frontends/jobs/monitor/timeline.js)
lpcheck_embed(lpcheck_render verify_script.hpp frontends/render/verify/requirements.js frontends/render/verify/trajectories.js)
lpcheck_embed(lpcheck_jobs ci_recipes.hpp frontends/jobs/init/github.yml frontends/jobs/init/gitlab.yml)
lpcheck_component(frontends/cli COLD PUBLIC lpcheck_jobs PRIVATE CLI11::CLI11 PkgConfig::GMP)
target_compile_definitions(lpcheck_inputs PUBLIC LPCHECK_VERSION="${PROJECT_VERSION}")
lpcheck_component(frontends/cpp COLD OBJECTS PUBLIC lpcheck_jobs)
target_include_directories(lpcheck_cpp PUBLIC cpp/include)

add_executable(lpcheck main.cpp)
target_link_libraries(lpcheck PRIVATE lpcheck_cli lpcheck_warnings)

if(LPCHECK_PYTHON_MODULE)
  add_subdirectory(python)
endif()
