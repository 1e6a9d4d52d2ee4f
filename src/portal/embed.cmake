# cmake -DFOLDER=... -DTABLE=... -DOUTPUT=... -P embed.cmake
# Writes a C file with the table of embedded.h for the files in FOLDER. The assembler reads them.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
file(REMOVE_RECURSE ${OUTPUT}.parts)
file(MAKE_DIRECTORY ${OUTPUT}.parts)
set(code "#include \"portal/embedded.h\"\n")
set(number 0)

function(include_file symbol path)
    string(APPEND code "extern const char ${symbol}[], ${symbol}_end[];\n"
        "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${path}\\\"\\n"
        "${symbol}_end: .popsection\");\n")
    set(code "${code}" PARENT_SCOPE)
endfunction()

foreach(name ${names})
    math(EXPR number "${number} + 1")
    set(gzip ${OUTPUT}.parts/${number}.gz)
    file(ARCHIVE_CREATE OUTPUT ${gzip} PATHS ${FOLDER}/${name} FORMAT raw COMPRESSION GZip)
    file(SHA256 ${FOLDER}/${name} digest)
    string(SUBSTRING ${digest} 0 32 digest)
    include_file(plain${number} ${FOLDER}/${name})
    include_file(gzip${number} ${gzip})
    string(APPEND rows "    {\"${name}\", \"${digest}\", plain${number}, plain${number}_end, "
        "gzip${number}, gzip${number}_end},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}const struct embedded ${TABLE}[] = {\n${rows}    {0},\n};\n")
