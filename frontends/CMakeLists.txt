lpcheck_component(frontends/io PUBLIC lpcheck_support PRIVATE Boost::headers Iconv::Iconv protobuf::libprotobuf ZLIB::ZLIB)
lpcheck_component(frontends/formats PUBLIC lpcheck_io lpcheck_trace lpcheck_metrics lpcheck_grammar lpcheck_proof
                  PRIVATE nlohmann_json::nlohmann_json onnx_proto PkgConfig::LIBZIP
                          tomlplusplus::tomlplusplus ZLIB::ZLIB)
set(readers frontends/formats/traces/python)
lpcheck_embed(lpcheck_formats log_readers.hpp ${readers}/serve.py ${readers}/hdf5_log.py ${readers}/parquet_log.py
              ${readers}/bag_log.py)
lpcheck_component(frontends/inputs COLD PUBLIC lpcheck_formats lpcheck_solver_rules lpcheck_solver_network lpcheck_train
                  lpcheck_solver_certify
                  PRIVATE nlohmann_json::nlohmann_json)
lpcheck_component(frontends/render COLD PUBLIC lpcheck_inputs nlohmann_json::nlohmann_json)
lpcheck_embed(lpcheck_render page_assets.hpp frontends/render/assets/report.css frontends/render/assets/plots.js)
lpcheck_component(frontends/jobs COLD PUBLIC lpcheck_render lpcheck_difference lpcheck_monitor PRIVATE ZLIB::ZLIB)
target_link_libraries(lpcheck_jobs PUBLIC lpcheck_repair lpcheck_distill)
lpcheck_embed(lpcheck_jobs report_script.hpp frontends/jobs/report/page.js frontends/jobs/report/neurons.js)
lpcheck_embed(lpcheck_jobs monitor_script.hpp frontends/jobs/monitor/timeline.js)
lpcheck_embed(lpcheck_jobs verify_script.hpp frontends/jobs/verify/requirements.js frontends/jobs/verify/trajectories.js)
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
