#include "model/crontab.pb-c.h"
#include "model/reservation.pb-c.h"
#include "sheet/message.h"
#include "unit.h"

TEST(signed_numbers_and_bytes_are_not_lost)
{
    ReservationEdit edit = RESERVATION_EDIT__INIT;
    edit.sign = -1;
    edit.number = -5000000000;
    json_auto_t *numbers = message_to_json(&edit);
    assert_true(json_integer_value(json_object_get(numbers, "sign")) == edit.sign);
    assert_true(json_integer_value(json_object_get(numbers, "number")) == edit.number);

    Crontab table = CRONTAB__INIT;
    table.text = (ProtobufCBinaryData){2, (uint8_t[]){0, 0xfe}};
    json_auto_t *bytes = message_to_brief_json(&table);
    assert_string_equal(json_string_value(json_object_get(bytes, "text")), "00fe");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signed_numbers_and_bytes_are_not_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
